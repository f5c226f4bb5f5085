public class Settings
{
    public void Cookies(CookieAuthenticationOptions options)
    {
        // flagged: csharp.cookie-not-secure
        options.Cookie.SecurePolicy = CookieSecurePolicy.None;
        // flagged: csharp.cookie-not-httponly
        options.Cookie.HttpOnly = false;
        // flagged: csharp.cookie-not-secure
        var loose = new CookieOptions { HttpOnly = true, Secure = false };
        // safe: csharp.cookie-not-secure, csharp.cookie-not-httponly
        var strict = new CookieOptions { HttpOnly = true, Secure = true };
    }

    public void Pipeline(WebApplication app, MvcOptions options)
    {
        // flagged: csharp.csrf
        options.Filters.Add(new IgnoreAntiforgeryTokenAttribute());
        // safe: csharp.csrf
        options.Filters.Add(new AutoValidateAntiforgeryTokenAttribute());
        // flagged: csharp.cors
        app.UseCors(policy => policy.SetIsOriginAllowed(_ => true).AllowAnyHeader().AllowCredentials());
        // flagged: csharp.cors
        app.UseCors(policy => policy.AllowCredentials().AllowAnyHeader().SetIsOriginAllowed(_ => true));
        // safe: csharp.cors
        app.UseCors(policy => policy.AllowAnyOrigin().AllowAnyHeader());
        // flagged: csharp.debug
        app.UseDeveloperExceptionPage();
        if (app.Environment.IsDevelopment())
        {
            // safe: csharp.debug
            app.UseDeveloperExceptionPage();
        }
    }

    [HttpPost]
    // flagged: csharp.csrf
    [IgnoreAntiforgeryToken]
    public IActionResult DeleteAccount()
    {
        return Ok();
    }

    public void Tokens(JwtBearerOptions options)
    {
        options.TokenValidationParameters = new TokenValidationParameters
        {
            // flagged: csharp.jwt-unverified
            RequireSignedTokens = false,
            // flagged: csharp.jwt-no-expiry
            ValidateLifetime = false,
        };
        // safe: csharp.jwt-unverified, csharp.jwt-no-expiry
        options.TokenValidationParameters = new() { RequireSignedTokens = true, ValidateLifetime = true };
    }

    public void Transport(HttpClientHandler handler)
    {
        // flagged: csharp.tls-unverified
        handler.ServerCertificateCustomValidationCallback = (message, certificate, chain, errors) => true;
        // flagged: csharp.tls-unverified
        ServicePointManager.ServerCertificateValidationCallback += delegate { return true; };
        // safe: csharp.tls-unverified
        handler.ServerCertificateCustomValidationCallback = (_, _, _, errors) => errors == SslPolicyErrors.None;
        // flagged: csharp.weak-tls
        handler.SslProtocols = SslProtocols.Tls11 | SslProtocols.Tls12;
        // safe: csharp.weak-tls
        handler.SslProtocols = SslProtocols.Tls13;
    }
}
