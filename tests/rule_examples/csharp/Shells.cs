using System.Diagnostics;

public class Shells : Controller
{
    public void Ping([FromQuery] string host)
    {
        // flagged: csharp.command
        Process.Start("cmd.exe", "/c ping " + host);
        var start = new ProcessStartInfo
        {
            FileName = "/bin/bash",
            // flagged: csharp.command
            Arguments = $"-c \"ping {host}\"",
        };
        // safe: csharp.command
        Process.Start(start);
    }
}
