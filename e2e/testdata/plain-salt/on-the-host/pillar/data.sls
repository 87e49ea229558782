sees_guest: {{ salt["file.file_exists"]("/only-in-the-guest") }}
