using System.Web.UI;

public class GreetingController : Controller
{
    public IActionResult Hello([FromQuery] string name)
    {
        // flagged: csharp.xss
        return Content($"<h1>Hello, {name}</h1>", "text/html");
    }

    public IActionResult Encoded([FromQuery] string name)
    {
        try
        {
            // safe: csharp.xss
            return Content($"<h1>Hello, {WebUtility.HtmlEncode(name)}</h1>", "text/html");
        }
        catch (Exception error)
        {
            // safe: csharp.error-details
            _logger.LogError(error.ToString());
            // flagged: csharp.error-details
            return StatusCode(500, error.ToString());
        }
    }
}

public partial class SearchPage : Page
{
    protected void Page_Load(object sender, EventArgs arguments)
    {
        // flagged: csharp.xss
        Response.Write(Request["q"]);
        // flagged: csharp.xss
        lblResult.Text = "Nothing for " + txtSearch.Text;
        // safe: csharp.xss
        txtSearch.Text = Request.QueryString["q"];
    }
}

public class ProfileController : Controller
{
    public async Task Edit(int id)
    {
        var account = await _context.Accounts.FindAsync(id);
        // flagged: csharp.mass-assignment
        await TryUpdateModelAsync(account);
        // safe: csharp.mass-assignment
        await TryUpdateModelAsync(account, "", row => row.Nickname);
    }
}
