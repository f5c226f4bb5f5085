languages: [php]
