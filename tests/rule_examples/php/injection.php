<?php

function documents($users)
{
    // flagged: php.nosql
    $users->findOne(['name' => $_POST['name']]);
    // safe: php.nosql
    $users->findOne(['name' => (string) $_POST['name']]);
}

function ping()
{
    $host = trim($_REQUEST['host']);
    // flagged: php.command
    shell_exec('ping -c 1 ' . $host);
    // flagged: php.command
    $reply = `ping -c 1 $host`;
    // safe: php.command
    shell_exec('ping -c 1 ' . escapeshellarg($host));
    // safe: php.command
    Process::run(['ping', '-c', '1', $host]);
    if (is_numeric($_GET['count'])) {
        // safe: php.command
        system('ping -c ' . $_GET['count'] . ' localhost');
    }
}

function run($twig)
{
    // flagged: php.code
    eval('return ' . $_POST['formula'] . ';');
    // flagged: php.code
    call_user_func($_GET['action']);
    // safe: php.code
    call_user_func('strtolower', $_GET['action']);
    // flagged: php.include
    include 'pages/' . $_GET['page'] . '.php';
    // flagged: php.include
    require_once($_GET['page']);
    // safe: php.include
    include 'pages/' . basename($_GET['page']) . '.php';
    // flagged: php.template
    $twig->createTemplate('Hello ' . $_GET['name'])->render();
    // safe: php.template
    $twig->createTemplate('Hello {{ name }}')->render(['name' => $_GET['name']]);
    // flagged: php.deserialization
    unserialize(base64_decode($_COOKIE['cart']));
    // safe: php.deserialization
    unserialize($_COOKIE['cart'], ['allowed_classes' => false]);
}

function chosenPage()
{
    $page = $_GET['page'];
    switch ($page) {
        case 'about':
        case 'prices':
            // safe: php.include
            include "pages/$page.php";
    }
}

function search($link, $xpath, $lines)
{
    $name = $_GET['name'];
    // flagged: php.ldap
    ldap_search($link, 'dc=example', "(uid=$name)");
    // safe: php.ldap
    ldap_search($link, 'dc=example', '(uid=' . ldap_escape($name, '', LDAP_ESCAPE_FILTER) . ')');
    // flagged: php.xpath
    $xpath->query("//person[@name='$name']");
    // safe: php.xpath
    $xpath->query('//person');
    // flagged: php.regex
    preg_grep("/$name/", $lines);
    // safe: php.regex
    preg_grep('/' . preg_quote($name, '/') . '/', $lines);
}

function assign(Request $request, User $user)
{
    // flagged: php.variables-from-request
    extract($_POST);
    // safe: php.variables-from-request
    extract($_POST, EXTR_PREFIX_ALL, 'form');
    // flagged: php.mass-assignment
    $user->forceFill($request->all());
    // flagged: php.mass-assignment
    DB::table('users')->where('id', 1)->update($request->except('_token'));
    // flagged: php.unfiltered-fill
    $user->update($request->all());
    // safe: php.mass-assignment, php.unfiltered-fill
    $user->update($request->only('name'));
}
