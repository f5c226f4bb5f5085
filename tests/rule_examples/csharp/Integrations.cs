using Microsoft.AspNetCore.Mvc;

namespace Notes;

public class IntegrationsController : ControllerBase
{
    [Authorize(Roles = "Admin")]
    public async Task TrySearch([FromBody] SearchSettings settings, [FromQuery] string url)
    {
        // safe: csharp.ssrf
        await _client.GetAsync(settings.Url);
        // flagged: csharp.ssrf
        await _client.GetAsync(url);
    }

    [AdminOnly]
    public async Task TryMail([FromBody] MailSettings settings)
    {
        // safe: csharp.ssrf
        await _client.GetAsync(settings.Url);
    }

    [Authorize]
    public async Task TryWebhook([FromBody] WebhookSettings settings)
    {
        // flagged: csharp.ssrf
        await _client.GetAsync(settings.Url);
    }

    private void Connect(SmtpClient client, MailSettings settings)
    {
        if (settings.SkipCertificateCheck)
        {
            // safe: csharp.tls-unverified
            client.ServerCertificateValidationCallback = (sender, certificate, chain, errors) => true;
        }
        if (settings.UseTls)
        {
            // flagged: csharp.tls-unverified
            client.ServerCertificateValidationCallback = (sender, certificate, chain, errors) => true;
        }
    }
}
