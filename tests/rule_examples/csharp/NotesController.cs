using Microsoft.AspNetCore.Mvc;

namespace Notes;

[ApiController]
public class NotesController : ControllerBase
{
    private readonly NoteRepository _noteRepository;

    [HttpGet("notes/by-title")]
    public IActionResult ByTitle([FromQuery] string title)
    {
        return Ok(_noteRepository.FindByTitle(title));
    }

    [HttpGet("notes/by-author")]
    public IActionResult ByAuthor([FromQuery] string author)
    {
        return Ok(_noteRepository.FindByAuthor(author));
    }
}
