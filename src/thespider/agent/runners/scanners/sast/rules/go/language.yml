languages: [go]
