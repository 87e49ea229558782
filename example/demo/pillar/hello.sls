hello:
  user: hello
  port: 8080
  greeting: Baked by Packer and Salt
