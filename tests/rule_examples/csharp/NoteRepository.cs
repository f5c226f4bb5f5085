using Dapper;

namespace Notes;

public class NoteRepository
{
    private readonly IDbConnection _connection;

    public IEnumerable<Note> FindByTitle(string title)
    {
        // flagged: csharp.sql
        return _connection.Query<Note>($"SELECT * FROM notes WHERE title = '{title}'");
    }

    public IEnumerable<Note> FindByAuthor(string author)
    {
        // safe: csharp.sql
        return _connection.Query<Note>("SELECT * FROM notes WHERE author = @author", new { author });
    }
}
