database:
  host: db.example.com
  password: change-me
