import jakarta.servlet.http.*;
import java.io.*;

class GreetingServlet extends HttpServlet {
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String name = request.getParameter("name");
        // flagged: java.xss
        response.getWriter().printf("<p>%s</p>", name);
        PrintWriter out = response.getWriter();
        for (Cookie cookie : request.getCookies()) {
            // flagged: java.xss
            out.println("<li>" + cookie.getValue() + "</li>");
        }
        // safe: java.xss
        out.println("<p>" + HtmlUtils.htmlEscape(name) + "</p>");
        // flagged: java.session-trust
        request.getSession().setAttribute("role", request.getParameter("role"));
        // safe: java.session-trust
        request.getSession().setAttribute("account", accountService.findByName(name));
        try {
            greet(name);
        } catch (RuntimeException error) {
            // flagged: java.error-details
            error.printStackTrace(out);
            // safe: java.error-details
            error.printStackTrace();
        }
    }

    protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
        response.setContentType("text/plain");
        // safe: java.xss
        response.getWriter().write(request.getParameter("name"));
    }
}

@RestController
class GreetingController {
    @GetMapping("/hello")
    String hello(@RequestParam String name) {
        // flagged: java.xss
        return "Hello, " + name;
    }

    @GetMapping(value = "/hello.txt", produces = "text/plain")
    String helloAsText(@RequestParam String name) {
        // safe: java.xss
        return "Hello, " + name;
    }

    @PostMapping("/preview")
    ResponseEntity<String> preview(@RequestParam String text) {
        // flagged: java.xss
        return ResponseEntity.ok().body("<div>" + text + "</div>");
    }

    @PostMapping("/echo")
    ResponseEntity<Note> echo(@RequestBody Note note) {
        // safe: java.xss
        return ResponseEntity.ok(note);
    }
}

class ProfileServlet extends HttpServlet {
    protected void doPost(HttpServletRequest request, HttpServletResponse response) throws Exception {
        // flagged: java.mass-assignment
        BeanUtils.populate(account, request.getParameterMap());
        // safe: java.mass-assignment
        BeanUtils.setProperty(account, "nickname", request.getParameter("nickname"));
    }
}
