package notes;

import java.util.List;
import org.springframework.web.bind.annotation.*;

@RestController
public class NoteController {
    private NoteRepository noteRepository;

    @GetMapping("/notes/by-title")
    public List<String> byTitle(@RequestParam String title) {
        return noteRepository.findByTitle(title);
    }

    @GetMapping("/notes/by-author")
    public List<String> byAuthor(@RequestParam String author) {
        return noteRepository.findByAuthor(author);
    }
}
