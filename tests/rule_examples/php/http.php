<?php

function proxy(Request $request, $handle)
{
    $target = $request->input('target');
    // flagged: php.ssrf
    curl_setopt($handle, CURLOPT_URL, $target);
    // flagged: php.ssrf
    Http::timeout(5)->get("https://$target/status");
    // safe: php.ssrf
    Http::get("https://api.example.com/items/$target");
    // safe: php.ssrf
    curl_init(API_BASE . '/items/' . $target);
}

function afterSignIn(Request $request)
{
    // flagged: php.redirect
    header('Location: ' . $_GET['next']);
    // flagged: php.redirect
    redirect($request->query('next'));
    // safe: php.redirect
    header('Location: item.php?id=' . $_GET['id']);
    // safe: php.redirect
    header("Location: /items/{$_GET['id']}");
    // safe: php.redirect
    wp_safe_redirect($_GET['next']);
}

function greet()
{
    $name = $_GET['name'];
    // flagged: php.xss
    echo "<h1>Hello $name</h1>";
    // flagged: php.xss
    echo '<h1>', $name, '</h1>';
    // flagged: php.xss
    print $name;
    // flagged: php.xss
    $page .= '<p>' . $name . '</p>';
    // safe: php.xss
    echo '<h1>' . htmlspecialchars($name) . '</h1>';
    // safe: php.xss
    echo esc_html(wp_unslash($name));
    // safe: php.xss
    echo json_encode(['name' => $name]);
    // safe: php.xss
    echo $name === 'all' ? 'selected' : '';
    // flagged: php.xss
    return new Response('<h1>' . $name . '</h1>');
}

function contact()
{
    // flagged: php.mail-header
    mail(OWNER, 'Contact', $_POST['text'], 'From: ' . $_POST['from']);
    // safe: php.mail-header
    mail(OWNER, 'Contact', $_POST['text'], 'From: shop@example.com');
}

function origins($middleware)
{
    // flagged: php.cors
    header("Access-Control-Allow-Origin: {$_SERVER['HTTP_ORIGIN']}");
    if (in_array($_SERVER['HTTP_ORIGIN'], ORIGINS, true)) {
        // safe: php.cors
        header('Access-Control-Allow-Origin: ' . $_SERVER['HTTP_ORIGIN']);
    }
    // flagged: php.cors
    configure(['paths' => ['api/*'], 'allowed_origins' => ['*'], 'supports_credentials' => true]);
    // flagged: php.csrf
    $middleware->validateCsrfTokens(except: ['*']);
    // safe: php.csrf
    $middleware->validateCsrfTokens(except: ['webhooks/*']);
}

function cookies($id)
{
    // flagged: php.cookie-not-httponly
    setcookie('remember_token', $id, time() + 3600, '/');
    // flagged: php.cookie-not-secure
    setcookie('remember_token', $id, time() + 3600, '/', '', false, true);
    // safe: php.cookie-not-httponly, php.cookie-not-secure
    setcookie('remember_token', $id, ['secure' => true, 'httponly' => true]);
    // safe: php.cookie-not-httponly
    setcookie('remember_token', '', 1);
    // flagged: php.session-id-from-request
    session_id($_GET['session']);
    // safe: php.session-id-from-request
    session_id();
}

// flagged: php.debug
ini_set('display_errors', '1');
if (getenv('DEBUG')) {
    // safe: php.debug
    ini_set('display_errors', '1');
    // safe: php.phpinfo
    phpinfo();
}
// flagged: php.phpinfo
phpinfo();
// flagged: php.error-details
mysqli_query($link, 'SELECT 1') or die(mysqli_error($link));
// safe: php.error-details
mysqli_query($link, 'SELECT 1') or error_log(mysqli_error($link));
?>
<!-- flagged: php.xss -->
<p><?= $_GET['name'] ?></p>
