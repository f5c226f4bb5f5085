import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.zip.ZipEntry;
import javax.xml.parsers.*;

class Resources {
    private Path root;

    void files(@PathVariable String name, MultipartFile upload) throws IOException {
        // flagged: java.path
        File file = new File("/srv/notes", name);
        // safe: java.path
        new FileInputStream(file);
        // flagged: java.path
        Files.readString(Paths.get("/srv/notes/" + name));
        // flagged: java.path
        upload.transferTo(root.resolve(upload.getOriginalFilename()));
        // safe: java.path
        new FileReader("/srv/notes/" + FilenameUtils.getName(name));
        // safe: java.path
        root.resolve(Paths.get(name).getFileName());
    }

    void containedFile(@PathVariable String name) throws IOException {
        // safe: java.path
        Path path = root.resolve(name).normalize();
        if (path.startsWith(root)) {
            Files.delete(path);
        }
    }

    void unpack(ZipEntry entry, InputStream content) throws IOException {
        // flagged: java.archive-entry
        Files.copy(content, root.resolve(entry.getName()));
    }

    void unpackInside(ZipEntry entry, InputStream content) throws IOException {
        // safe: java.archive-entry
        Path path = root.resolve(entry.getName()).normalize();
        if (path.startsWith(root)) {
            Files.copy(content, path);
        }
    }

    void fetch(@RequestParam String url, @RequestParam String id, RestTemplate rest) throws Exception {
        // flagged: java.ssrf
        new URL(url).openConnection();
        // flagged: java.ssrf
        rest.getForObject("https://" + url + "/status", String.class);
        // flagged: java.ssrf
        HttpRequest.newBuilder().uri(URI.create(url)).build();
        // flagged: java.ssrf
        webClient.get().uri(url).retrieve();
        // flagged: java.ssrf
        new Request.Builder().url(url).build();
        // safe: java.ssrf
        rest.getForObject("https://api.example.com/notes/" + id + "/tags/" + url, String.class);
        // safe: java.ssrf
        rest.getForObject(baseUrl + "/notes/" + id, String.class);
        // safe: java.ssrf
        rest.getForObject(String.format("https://api.example.com/notes/%s", id), String.class);
        // safe: java.ssrf
        rest.getForObject(UriComponentsBuilder.fromUriString(baseUrl).queryParam("id", id).toUriString(), String.class);
    }

    String leave(@RequestParam String next, HttpServletResponse response) throws IOException {
        // flagged: java.redirect
        response.sendRedirect(next);
        // flagged: java.redirect
        response.sendRedirect("/" + next);
        // safe: java.redirect
        response.sendRedirect("/notes/" + next);
        // flagged: java.redirect
        return "redirect:" + next;
    }

    void readXml(@RequestBody String xml) throws Exception {
        // flagged: java.xml-entities
        DocumentBuilder builder = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        // flagged: java.xml-from-request
        builder.parse(new InputSource(new StringReader(xml)));
    }
}
