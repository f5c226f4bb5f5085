package notes;

import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;

public class NoteRepository {
    private JdbcTemplate jdbc;

    public List<String> findByTitle(String title) {
        // flagged: java.sql
        return jdbc.queryForList("SELECT body FROM notes WHERE title = '" + title + "'", String.class);
    }

    public List<String> findByAuthor(String author) {
        // safe: java.sql
        return jdbc.queryForList("SELECT body FROM notes WHERE author = ?", String.class, author);
    }
}
