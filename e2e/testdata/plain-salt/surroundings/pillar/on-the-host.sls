kept: {{ not salt["file.file_exists"]("/made-by-a-state") }}
login: sdb://variables/SUDO_USER
sees_guest: {{ salt["file.file_exists"]("/only-in-the-guest") }}
