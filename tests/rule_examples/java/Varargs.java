package notes;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.*;

@RestController
public class Varargs {
    private JdbcTemplate jdbc;

    @DeleteMapping("/folders")
    public void remove(@RequestParam String name) {
        removeAll(1, "trash", name);
        hideAll(name);
    }

    private void removeAll(int owner, String... names) {
        // flagged: java.sql
        jdbc.update("DELETE FROM folders WHERE name IN (" + String.join(",", names) + ")");
    }

    private void hideAll(Object... names) {
        // safe: java.sql
        jdbc.update("UPDATE folders SET hidden = 1 WHERE name = ?", names);
    }
}
