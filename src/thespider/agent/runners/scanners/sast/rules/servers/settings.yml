# nginx, Apache, Caddy and IIS.
rules:
  - id: directory-listing
    weakness: data-exposure
    title: The server lists the files of its folders
    cwe: 548
    recommendation: Turn the listing off.
    pattern-regex: ^[ \t]*(?:autoindex[ \t]+on\b|Options[ \t]+(?:[+\w]+[ \t]+){0,8}\+?Indexes\b|file_server\b.{0,100}\bbrowse\b|<directoryBrowse[ \t]+enabled="true")

  - id: weak-tls
    weakness: weak-tls
    pattern-regex: ^[ \t]*(?:ssl_protocols|SSLProtocol)\b.{0,100}[ \t+](?:SSLv[23]|TLSv1(?:\.1)?)(?![.\d])

  - id: alias-traversal
    weakness: path-traversal
    title: "Path traversal: a location without a closing slash has an alias with one"
    recommendation: End the location with a slash too. As it is, `/files../` reads the alias's parent folder.
    pattern-regex: ^[ \t]*location[ \t]+(?:\^~[ \t]+)?/[\w./-]{0,200}[\w-][ \t]*\{[^{}]{0,500}?\balias[ \t]+[^;\s]{1,300}/;

  - id: reflected-origin
    weakness: cors
    pattern-regex: ^[ \t]*add_header[ \t]+["']?Access-Control-Allow-Origin["']?[ \t]+["']?\$http_origin\b(?=[^{}]{0,1000}Access-Control-Allow-Credentials)

  - id: debug
    weakness: error-disclosure
    recommendation: Turn it off outside development.
    pattern-regex: ^[ \t]*(?:<customErrors[ \t]+mode="Off"|php_(?:flag|value)[ \t]+display_errors[ \t]+(?i:on|1)\b)
