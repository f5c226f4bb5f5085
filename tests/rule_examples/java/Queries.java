import jakarta.servlet.http.HttpServletRequest;
import java.sql.*;
import java.util.*;
import javax.naming.directory.*;
import javax.xml.xpath.*;
import org.jooq.impl.DSL;

class Queries {
    private static final Set<String> COLUMNS = Set.of("title", "created");
    private static final Map<String, String> ORDERS = Map.of("new", "created DESC");
    private JdbcTemplate template;

    void jdbc(HttpServletRequest request, Connection connection) throws SQLException {
        String name = request.getParameter("name");
        var statement = connection.createStatement();
        // flagged: java.sql
        statement.execute("DELETE FROM tags WHERE name = '" + name + "'");
        // safe: java.sql
        PreparedStatement bound = connection.prepareStatement("SELECT * FROM tags WHERE name = ?");
        bound.setString(1, name);
        // safe: java.sql
        statement.executeQuery("SELECT * FROM tags LIMIT " + Integer.parseInt(request.getParameter("limit")));
        StringBuilder query = new StringBuilder("SELECT * FROM tags");
        query.append(" WHERE name = '").append(name).append("'");
        // flagged: java.sql
        connection.prepareStatement(query.toString());
        List<String> conditions = new ArrayList<>();
        conditions.add("name = '" + name + "'");
        // flagged: java.sql
        statement.executeQuery("SELECT * FROM tags WHERE " + String.join(" AND ", conditions));
    }

    void spring(@RequestParam("q") String text, @PathVariable Long id, @PathVariable UUID key, @RequestBody Search search) {
        // flagged: java.sql
        template.update(String.format("DELETE FROM tags WHERE name = '%s'", text));
        // safe: java.sql
        template.update("DELETE FROM tags WHERE id = " + id + " OR key = '" + key + "'");
        // flagged: java.sql
        entityManager.createQuery("FROM Tag WHERE name = '" + search.getName() + "'").getResultList();
        // safe: java.sql
        entityManager.createQuery("FROM Tag WHERE name = :name").setParameter("name", text);
        // flagged: java.sql
        search.getTags().forEach(tag -> template.execute("DELETE FROM tags WHERE name = '" + tag + "'"));
        // flagged: java.sql
        DSL.condition("name = '" + text + "'");
        // safe: java.sql
        template.update(connection -> insertTag(connection, text));
    }

    void named(@RequestParam String name, @RequestParam String sort) {
        Map<String, Object> parameters = new HashMap<>();
        parameters.put("name", name);
        parameters.put("tag" + parameters.size(), name);
        Search bound = new Search("SELECT * FROM tags WHERE name = :name", parameters);
        // safe: java.sql
        entityManager.createNativeQuery(bound.getText());
        Search sorted = new Search("SELECT * FROM tags WHERE name = :name ORDER BY " + sort, parameters);
        // flagged: java.sql
        entityManager.createNativeQuery(sorted.getText());
    }

    void listed(@RequestParam String sort) {
        if (sort != null && !Lists.newArrayList("title", "created").contains(sort)) {
            throw new IllegalArgumentException();
        }
        // safe: java.sql
        template.queryForList("SELECT * FROM notes ORDER BY " + sort);
    }

    void checked(@QueryParam("sort") String sort, @QueryParam("order") String order, @QueryParam("user") String user) {
        if (!COLUMNS.contains(sort)) {
            throw new IllegalArgumentException();
        }
        // safe: java.sql
        template.queryForList("SELECT * FROM notes ORDER BY " + sort);
        // safe: java.sql
        template.queryForList("SELECT * FROM notes ORDER BY " + ORDERS.get(order));
        // safe: java.sql
        template.queryForList("SELECT * FROM notes ORDER BY created " + Direction.valueOf(order));
        Account account = accountRepository.findByName(user);
        // safe: java.sql
        template.queryForList("SELECT * FROM " + account.getSchema() + ".notes");
        if (user.matches("[a-z]+")) {
            // safe: java.sql
            template.queryForList("SELECT * FROM notes_" + user);
        }
    }

    void webflux(ServerRequest request) {
        // flagged: java.sql
        databaseClient.sql("SELECT * FROM notes WHERE id = " + request.pathVariable("id"));
    }

    @OnMessage
    void message(String text, Session session) {
        // flagged: java.sql
        template.update("INSERT INTO messages VALUES ('" + text + "')");
    }

    void mongo(@RequestParam String name) {
        // flagged: java.nosql
        mongo.find(new BasicQuery("{name: '" + name + "'}"), Tag.class);
        // flagged: java.nosql
        tags.find(new Document("$where", "this.name == '" + name + "'"));
        // safe: java.nosql
        tags.find(new Document("name", name));
    }

    void directory(@RequestParam String name, DirContext context, SearchControls controls) throws Exception {
        // flagged: java.ldap
        context.search("ou=people", "(uid=" + name + ")", controls);
        // safe: java.ldap
        context.search("ou=people", "(uid={0})", new Object[] {name}, controls);
    }

    void xml(@RequestParam String name, XPath xpath, Document document) throws Exception {
        // flagged: java.xpath
        xpath.evaluate("/people/person[@name='" + name + "']", document);
        xpath.setXPathVariableResolver(variable -> name);
        // safe: java.xpath
        xpath.evaluate("/people/person[@name=$name]", document);
    }

    interface TagMapper {
        // flagged: java.mybatis-substitution
        @Select("SELECT * FROM tags WHERE name = '${name}'")
        Tag byName(String name);

        // safe: java.mybatis-substitution
        @Select("SELECT * FROM tags WHERE id = #{id}")
        Tag byId(String id);
    }
}
