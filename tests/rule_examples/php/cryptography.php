<?php

function transports($handle, $settings)
{
    // flagged: php.tls-unverified
    curl_setopt($handle, CURLOPT_SSL_VERIFYPEER, false);
    // flagged: php.tls-unverified
    new Client(['timeout' => 5, 'verify' => false]);
    if ($settings->selfSigned) {
        // safe: php.tls-unverified
        curl_setopt($handle, CURLOPT_SSL_VERIFYPEER, false);
    }
}

function tokens($token, $claims)
{
    // flagged: php.jwt-unverified
    JWT::decode($token, secret(), ['HS256', 'none']);
    // safe: php.jwt-unverified
    JWT::decode($token, new Key(secret(), 'HS256'));
    $key = 'shop-signing-key';
    // flagged: php.hardcoded-key
    JWT::encode($claims, $key, 'HS256');
    // safe: php.hardcoded-key
    JWT::encode($claims, getenv('JWT_KEY'), 'HS256');
    // flagged: php.hardcoded-password
    new PDO('mysql:host=db', 'shop', 'shop-db-password');
    // safe: php.hardcoded-password
    new PDO('mysql:host=db', 'shop', getenv('DB_PASSWORD'));
}

function passwords($password, $user, $body, $signature)
{
    // flagged: php.weak-password-hash
    $stored = md5($password);
    // safe: php.weak-password-hash
    $avatar = md5($user->email);
    // flagged: php.loose-comparison
    $signed = hash_hmac('sha256', $body, secret()) == $signature;
    // safe: php.loose-comparison
    $signed = hash_equals(hash_hmac('sha256', $body, secret()), $signature);
    // safe: php.loose-comparison
    $unset = $user->password == '';
}

function ciphers($text, $key, $nonce)
{
    // flagged: php.weak-cipher
    openssl_encrypt($text, 'aes-128-ecb', $key);
    // safe: php.weak-cipher
    openssl_encrypt($text, 'aes-256-gcm', $key, 0, $nonce, $tag);
    // flagged: php.weak-random
    $resetToken = md5(uniqid());
    // safe: php.weak-random
    $resetToken = bin2hex(random_bytes(32));
    // safe: php.weak-random
    $delay = mt_rand(1, 5);
}
