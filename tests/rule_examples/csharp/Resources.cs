using System.IO;
using System.Xml;

public class Resources : Controller
{
    public IActionResult Files([FromRoute] string name, IFormFile upload)
    {
        // flagged: csharp.path
        System.IO.File.ReadAllBytes(Path.Combine(root, name));
        // flagged: csharp.path
        using var stream = new FileStream(Path.Combine(root, upload.FileName), FileMode.Create);
        // safe: csharp.path
        using var reader = new StreamReader(Request.Body);
        // safe: csharp.path
        return PhysicalFile(Path.Combine(root, Path.GetFileName(name)), "text/plain");
    }

    public void ContainedFile([FromRoute] string name, ZipArchiveEntry entry)
    {
        var path = Path.GetFullPath(Path.Combine(root, name, entry.FullName));
        if (path.StartsWith(root))
        {
            // safe: csharp.path, csharp.archive-entry
            entry.ExtractToFile(path);
            // safe: csharp.path
            System.IO.File.Delete(path);
        }
    }

    private void Unpack(ZipArchiveEntry entry)
    {
        // flagged: csharp.archive-entry
        entry.ExtractToFile(Path.Combine(root, entry.FullName));
    }

    public async Task Fetch([FromQuery] string url, [FromQuery] string id)
    {
        // flagged: csharp.ssrf
        await _httpClient.GetStringAsync(url);
        // flagged: csharp.ssrf
        await _factory.CreateClient().GetAsync($"https://{url}/status");
        // safe: csharp.ssrf
        await _httpClient.GetAsync($"https://api.example.com/notes/{id}");
        // safe: csharp.ssrf
        await _httpClient.GetFromJsonAsync<Note>(_baseUrl + "/notes/" + id);
        // safe: csharp.ssrf
        await _cache.GetStringAsync(id);
    }

    public async Task<IActionResult> Authorize([FromQuery] string returnUrl)
    {
        var context = await _interaction.GetAuthorizationContextAsync(returnUrl);
        // safe: csharp.redirect
        return context == null ? Redirect("~/") : Redirect(returnUrl);
    }

    public IActionResult Leave([FromQuery] string next)
    {
        // flagged: csharp.redirect
        Response.Redirect(next);
        // safe: csharp.redirect
        Response.Redirect($"/notes/{next}");
        if (Url.IsLocalUrl(next))
        {
            // safe: csharp.redirect
            return Redirect(next);
        }
        // safe: csharp.redirect
        return LocalRedirect(next);
    }

    private void ReadXml(XmlDocument document)
    {
        // flagged: csharp.xml-entities
        document.XmlResolver = new XmlUrlResolver();
        // safe: csharp.xml-entities
        var settings = new XmlReaderSettings { DtdProcessing = DtdProcessing.Prohibit };
    }
}
