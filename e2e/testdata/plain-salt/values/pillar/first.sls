app:
  zebra: 1
  ports: {443: https, 80: http}
  list: [a]
  empty: null
  flags: {true: "yes"}
  text: "é😀 #1\n"
  big: 123456789012345678901234567890
blob: !!binary /wAB
