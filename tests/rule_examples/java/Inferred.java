import java.net.URI;
import java.nio.file.*;

class Inferred {
    void withNoDeclaredTypes(@RequestParam String name) throws Exception {
        var reader = connection.createStatement();
        // flagged: java.sql
        reader.execute("DELETE FROM tags WHERE name = '" + name + "'");
        // flagged: java.sql
        connection.createStatement().execute("DELETE FROM tags WHERE name = '" + name + "'");
        var system = Runtime.getRuntime();
        // flagged: java.command
        system.exec("convert " + name);
        var root = Path.of("/srv/notes");
        // flagged: java.path
        Files.readString(root.resolve(name));
        var views = ViewResolver.create();
        // safe: java.path
        views.resolve(name);
        // flagged: java.ssrf
        URI.create(name).toURL().openStream();
    }
}
