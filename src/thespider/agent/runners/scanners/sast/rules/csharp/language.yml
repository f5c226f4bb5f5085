languages: [csharp]
