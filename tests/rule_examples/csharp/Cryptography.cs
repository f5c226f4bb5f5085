using System.Security.Cryptography;
using System.Text;

public class Cryptography
{
    private const string SigningKey = "change me before release";

    public void Hashes(string password, byte[] content)
    {
        var bytes = Encoding.UTF8.GetBytes(password);
        // flagged: csharp.password-hash
        SHA256.HashData(bytes);
        // safe: csharp.password-hash, csharp.weak-hash
        SHA256.HashData(content);
        // flagged: csharp.weak-hash
        using var md5 = MD5.Create();
    }

    public void Ciphers()
    {
        // safe: csharp.weak-cipher
        using var aes = Aes.Create();
        // flagged: csharp.weak-cipher
        aes.Mode = CipherMode.ECB;
        // flagged: csharp.short-key
        RSA.Create(1024);
        // safe: csharp.short-key
        RSA.Create(3072);
        var key = Encoding.UTF8.GetBytes(SigningKey);
        // flagged: csharp.hardcoded-key
        var fixedKey = new SymmetricSecurityKey(key);
        // safe: csharp.hardcoded-key
        var configuredKey = new SymmetricSecurityKey(Encoding.UTF8.GetBytes(configuration["Jwt:Key"]));
    }

    public void Codes(User user)
    {
        var random = new Random();
        // flagged: csharp.predictable-secret
        user.ResetCode = random.Next(1000000).ToString();
        // safe: csharp.predictable-secret
        var delay = random.Next(100);
    }

    public async Task SignIn(string name, string password)
    {
        // flagged: csharp.no-lockout
        await _signInManager.PasswordSignInAsync(name, password, false, lockoutOnFailure: false);
        // safe: csharp.no-lockout
        await _signInManager.PasswordSignInAsync(name, password, false, lockoutOnFailure: true);
    }
}
