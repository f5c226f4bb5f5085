languages: [regex]
