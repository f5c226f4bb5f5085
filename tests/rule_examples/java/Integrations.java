import org.springframework.web.bind.annotation.*;

class Integrations {
    @PreAuthorize("hasRole('ADMIN')")
    void trySearch(@RequestBody SearchSettings settings) {
        // safe: java.ssrf
        client.getForObject(settings.getUrl(), String.class);
    }

    @PreAuthorize("hasRole('USER')")
    void tryWebhook(@RequestBody WebhookSettings settings) {
        // flagged: java.ssrf
        client.getForObject(settings.getUrl(), String.class);
    }
}
