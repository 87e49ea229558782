users:
  shop: {uid: 2001, key: "first line\nsecond line\n"}
