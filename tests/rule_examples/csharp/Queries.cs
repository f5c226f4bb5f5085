using System.DirectoryServices;
using System.Text;

public class Queries : Controller
{
    public void AdoNet([FromQuery(Name = "q")] string name, [FromQuery] int? page, [FromRoute] Guid id)
    {
        // flagged: csharp.sql
        var command = new SqlCommand("SELECT * FROM tags WHERE name = '" + name + "'", connection);
        // flagged: csharp.sql
        command.CommandText = string.Format("DELETE FROM tags WHERE name = '{0}'", Request.Form["name"]);
        // flagged: csharp.sql
        using var slow = new NpgsqlCommand($@"SELECT * FROM tags WHERE name = '{name}'", connection) { CommandTimeout = 60 };
        // flagged: csharp.sql
        SqliteCommand brief = new($"SELECT * FROM tags WHERE name = '{name}'", connection);
        // safe: csharp.sql
        var bound = new SqlCommand("SELECT * FROM tags WHERE name = @name", connection);
        bound.Parameters.Add(new SqlParameter("@name", name));
        // safe: csharp.sql
        var adapter = new SqlDataAdapter(bound);
        // safe: csharp.sql
        command.CommandText = $"SELECT * FROM tags WHERE id = '{id}' OFFSET {page} LIMIT {int.Parse(Request.Query["limit"])}";
        var query = new StringBuilder("SELECT * FROM tags");
        query.Append(" WHERE name = '").Append(name).Append("'");
        // flagged: csharp.sql
        command.CommandText = query.ToString();
    }

    public async Task EntityFramework([FromBody] Search search, [FromQuery] string sort)
    {
        // flagged: csharp.sql
        db.Tags.FromSqlRaw($"SELECT * FROM tags WHERE name = '{search.Name}'");
        // safe: csharp.sql
        db.Tags.FromSqlInterpolated($"SELECT * FROM tags WHERE name = {search.Name}");
        // safe: csharp.sql
        db.Database.SqlQuery<int>($"SELECT id FROM tags WHERE name = {search.Name}");
        // safe: csharp.sql
        await db.Database.ExecuteSqlRawAsync("DELETE FROM tags WHERE name = {0}", search.Name);
        var account = await db.Accounts.FirstAsync(row => row.Name == search.Name);
        // safe: csharp.sql
        db.Tags.FromSqlRaw($"SELECT * FROM {account.Schema}.tags");
        if (!AllowedColumns.Contains(sort))
        {
            return;
        }
        // safe: csharp.sql
        db.Tags.FromSqlRaw("SELECT * FROM tags ORDER BY " + sort);
    }

    public void Others([FromQuery] string name, DirectorySearcher searcher)
    {
        // flagged: csharp.nosql
        tags.Find(BsonDocument.Parse("{name: '" + name + "'}"));
        // safe: csharp.nosql
        tags.Find(Builders<Tag>.Filter.Eq("name", name));
        // flagged: csharp.ldap
        searcher.Filter = $"(uid={name})";
        // flagged: csharp.ldap
        var other = new DirectorySearcher("(uid=" + name + ")");
        // safe: csharp.ldap
        searcher.Filter = $"(uid={Encoder.LdapFilterEncode(name)})";
        // flagged: csharp.xpath
        document.SelectSingleNode($"/people/person[@name='{name}']");
        // safe: csharp.xpath
        document.SelectNodes("/people/person");
    }
}

public class ChatHub : Hub
{
    public async Task Send(string text)
    {
        // flagged: csharp.sql
        await _connection.ExecuteAsync($"INSERT INTO messages VALUES ('{text}')");
    }
}
