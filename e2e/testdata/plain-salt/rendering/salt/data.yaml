zebra: 1
apple: [yes, 0755, "é"]
