import java.io.*;
import java.util.*;
import java.util.regex.Pattern;
import javax.naming.InitialContext;
import javax.script.ScriptEngine;
import javax.servlet.http.HttpServletRequest;

class Execution {
    void programs(@RequestParam String host) throws IOException {
        // flagged: java.command
        Runtime.getRuntime().exec("ping -c 1 " + host);
        // flagged: java.command
        new ProcessBuilder(host, "--version").start();
        // safe: java.command
        new ProcessBuilder("ping", "-c", "1", host).start();
        // safe: java.command
        Runtime.getRuntime().exec(new String[] {"ping", host});
        List<String> command = new ArrayList<>();
        command.add("ping");
        command.add(host);
        // safe: java.command
        new ProcessBuilder(command).start();
        String[] words = {"ping", host};
        // safe: java.command
        Runtime.getRuntime().exec(words);
        // flagged: java.command
        Runtime.getRuntime().exec("report", new String[] {host});
    }

    void shells(@RequestParam String host) throws IOException {
        // flagged: java.command
        new ProcessBuilder("/bin/sh", "-c", "ping " + host).start();
        String[] words = {"bash", "-c", "ping " + host};
        // flagged: java.command
        Runtime.getRuntime().exec(words);
    }

    void code(@RequestParam String formula, ScriptEngine engine, VelocityEngine velocity) throws Exception {
        // flagged: java.code
        engine.eval(formula);
        // flagged: java.code
        new SpelExpressionParser().parseExpression(formula).getValue();
        // safe: java.code
        new SpelExpressionParser().parseExpression("length()").getValue(formula);
        // flagged: java.jndi
        new InitialContext().lookup(formula);
        // safe: java.jndi
        new InitialContext().lookup("java:comp/env/jdbc/notes");
        // flagged: java.template
        velocity.evaluate(context, writer, "mail", "Dear " + formula);
        context.put("name", formula);
        // safe: java.template
        velocity.evaluate(context, writer, "mail", "Dear $name");
        // flagged: java.regex
        Pattern.compile(formula);
        // safe: java.regex
        Pattern.compile(Pattern.quote(formula));
    }

    void objects(HttpServletRequest request, @RequestBody String text) throws Exception {
        // flagged: java.deserialization
        new ObjectInputStream(request.getInputStream()).readObject();
        // flagged: java.deserialization-by-version
        new Yaml().load(text);
        // safe: java.deserialization-by-version
        new Yaml(new SafeConstructor(options)).load(text);
        // flagged: java.polymorphic-json
        mapper.enableDefaultTyping();
        // safe: java.polymorphic-json
        mapper.activateDefaultTyping(validator);
    }

    void filteredObjects(HttpServletRequest request) throws Exception {
        // safe: java.deserialization
        ObjectInputStream stream = new ObjectInputStream(request.getInputStream());
        stream.setObjectInputFilter(ONLY_NOTES);
        stream.readObject();
    }
}
