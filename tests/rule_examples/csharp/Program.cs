var app = WebApplication.Create();

// flagged: csharp.sql
app.MapGet("/tags", (string name, NotesDb db) => db.Tags.FromSqlRaw($"SELECT * FROM tags WHERE name = '{name}'"));
// safe: csharp.sql
app.MapGet("/tags/{id}", (int id, NotesDb db) => db.Tags.FromSqlRaw($"SELECT * FROM {db.Table} WHERE id = {id}"));
// flagged: csharp.path
app.MapGet("/files", ([FromQuery] string name) => Results.File(Path.Combine("/srv/notes", name)));

public class SearchModel : PageModel
{
    public void OnGet(string name)
    {
        // flagged: csharp.sql
        _db.Database.ExecuteSqlRaw(sql: "DELETE FROM tags WHERE name = '" + name + "'");
        using var link = _factory.Open();
        // flagged: csharp.sql
        link.Query<Tag>($"SELECT * FROM tags WHERE name = '{name}'");
        // safe: csharp.sql
        _index.Query<Tag>("name:" + name);
        // flagged: csharp.path
        using FileStream stream = new(name, FileMode.Open);
        // flagged: csharp.command
        ProcessStartInfo start = new("sh", "-c " + name);
    }

    public void OnPost()
    {
        Request.Query.TryGetValue("sort", out var sort);
        // flagged: csharp.sql
        _db.Tags.FromSqlRaw("SELECT * FROM tags ORDER BY " + sort);
        Orders.TryGetValue(sort, out var order);
        // safe: csharp.sql
        _db.Tags.FromSqlRaw("SELECT * FROM tags ORDER BY " + order);
    }
}
