using Dapper;
using Microsoft.AspNetCore.Mvc;

namespace Notes;

public class TagQuery
{
    private readonly SqlCommand _command;

    public TagQuery(string tag, int limit)
    {
        // flagged: csharp.sql
        _command = new SqlCommand("SELECT * FROM notes WHERE tag = '" + tag + "'");
    }
}

public class ColorQuery
{
    private readonly SqlCommand _command;

    // flagged: csharp.sql
    public ColorQuery(string color) => _command = new SqlCommand("SELECT * FROM notes WHERE color = '" + color + "'");
}

public class OwnerQuery
{
    public OwnerQuery(string owner)
    {
        // flagged: csharp.sql
        var command = new SqlCommand("SELECT * FROM notes WHERE owner = '" + owner + "'");
    }
}

public class TableQuery
{
    public TableQuery(string table, string name)
    {
        // safe: csharp.sql
        var command = new SqlCommand("SELECT * FROM " + table + " WHERE name = @name");
        command.Parameters.AddWithValue("name", name);
    }
}

public class Folders
{
    private readonly IDbConnection _connection;

    // flagged: csharp.sql
    public int Remove(string name) => _connection.Execute($"DELETE FROM folders WHERE name = '{name}'");

    // safe: csharp.sql
    public int Hide(string name) => _connection.Execute("UPDATE folders SET hidden = 1 WHERE name = @name", new { name });

    public int RemoveAll(int owner, params string[] names)
    {
        // flagged: csharp.sql
        return _connection.Execute("DELETE FROM folders WHERE name IN (" + string.Join(",", names) + ")");
    }

    public int Archive(string name = null)
    {
        // flagged: csharp.sql
        return _connection.Execute("UPDATE folders SET archived = 1 WHERE name = '" + name + "'");
    }
}

[ApiController]
public class FoldersController(Folders folders, IDbConnection connection) : ControllerBase
{
    private string SortOrder() => Request.Query["sort"];

    private string DefaultOrder() => "name";

    [HttpDelete("folders")]
    public int Remove([FromQuery] string name) => folders.Remove(name) + folders.Hide(name);

    [HttpPost("folders")]
    public void Change([FromQuery] string name)
    {
        new TagQuery(name, 10);
        var query = new ColorQuery(name) { Limit = 1 };
        OwnerQuery other = new(name);
        new TableQuery("tags", name);
        folders.RemoveAll(1, "trash", name);
        folders.Archive(name);
        // flagged: csharp.sql
        connection.Query("SELECT * FROM folders ORDER BY " + SortOrder());
        // safe: csharp.sql
        connection.Query("SELECT * FROM folders ORDER BY " + DefaultOrder());
    }
}
