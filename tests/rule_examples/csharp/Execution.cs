using System.Diagnostics;
using System.Text.RegularExpressions;
using Scriban;

public class Execution : Controller
{
    public async Task Run([FromQuery] string text)
    {
        // flagged: csharp.command
        Process.Start(text);
        // flagged: csharp.arguments
        Process.Start("git", "log " + text);
        var start = new ProcessStartInfo("git");
        // safe: csharp.command, csharp.arguments
        start.ArgumentList.Add(text);
        // flagged: csharp.code
        await CSharpScript.EvaluateAsync<int>(text);
        // safe: csharp.code
        await CSharpScript.EvaluateAsync("Text.Length", options, new Globals(text));
        // flagged: csharp.template
        Template.Parse("Dear " + text);
        // safe: csharp.template
        Template.Parse("Dear {{ text }}").Render(new { text });
        // flagged: csharp.regex
        Regex.IsMatch(title, text);
        // safe: csharp.regex
        Regex.IsMatch(title, Regex.Escape(text));
    }

    public void Read([FromForm] string json, Stream cached)
    {
        var formatter = new BinaryFormatter();
        // flagged: csharp.deserialization
        formatter.Deserialize(Request.Body);
        // flagged: csharp.unsafe-serializer
        new BinaryFormatter().Deserialize(cached);
        // flagged: csharp.unsafe-serializer
        var settings = new JsonSerializerSettings { TypeNameHandling = TypeNameHandling.All };
        // flagged: csharp.deserialization
        JsonConvert.DeserializeObject<Note>(json, settings);
        // safe: csharp.deserialization, csharp.unsafe-serializer
        JsonConvert.DeserializeObject<Note>(json);
    }
}
