languages: [terraform]
