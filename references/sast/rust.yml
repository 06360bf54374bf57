id: rust-shell-injection
language: rust
severity: error
metadata: { needs: ["command::new"] }
message: A shell command is built from a variable
note: The shell interprets any `;` or `$(…)` in the value. Run the program directly and pass the value with `arg`.
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '(?s)^(\w+::)*Command::new\("(/usr)?(/bin/)?(sh|bash|zsh|cmd)"\).*\.args?$' }
    - has:
        field: arguments
        has: { kind: macro_invocation, stopBy: end, pattern: $INPUT, regex: '(?s)^format!.*\{[a-z_}]', not: { regex: 'quote|escape' } }
    - regex: '"(-c|/C)"'
---
id: rust-sql-injection
language: rust
severity: error
metadata: { needs: [select, insert into, update, delete] }
message: A value is formatted into SQL
note: A quote in the value ends the literal and the rest runs as SQL. Use a placeholder and bind the value.
rule:
  kind: macro_invocation
  all:
    - regex: '(?is-u)^format!\(\s*(r#*)?"\s*(select\s[\s\w[:punct:]]+\sfrom\s[\s\w[:punct:]]+\swhere\s|insert\s+into\s|update\s+[\w.{}]+\s+set\s|delete\s+from\s)'
    - regex: '(?-u)(\w\s*(=|<|>|\s(?i:like)\s)\s*(''%?)?|[(,]\s*'')\{[a-z_}]'
    - not: { regex: 'placeholder|escape|quote' }
---
id: rust-tls-unverified
language: rust
severity: error
metadata: { needs: [danger_accept] }
message: TLS certificates are not checked
note: Anyone on the path can pose as the server. Remove the call, or add your CA as a root certificate.
rule:
  kind: arguments
  regex: '^\(true\)$'
  inside: { kind: call_expression, has: { field: function, regex: '\.(tls_)?danger_accept_invalid_(certs|hostnames)$' } }
  # Behind a condition it is the user's own choice.
  not: { inside: { kind: if_expression, stopBy: { kind: function_item } } }
---
id: rust-openssl-unverified
language: rust
severity: error
metadata: { needs: [sslverifymode] }
message: The TLS connector accepts any certificate
note: Anyone on the path can pose as the server. Keep `SslVerifyMode::PEER`, and use `set_ca_file` for a private CA.
rule:
  kind: arguments
  regex: '^\((\w+::)*SslVerifyMode::NONE\)$'
  inside: { kind: function_item, stopBy: end, regex: 'SslConnector' }
  not: { inside: { kind: if_expression, stopBy: { kind: function_item } } }
---
id: rust-jwt-unverified
language: rust
severity: warning
metadata: { needs: [insecure_] }
message: A token is decoded without checking its signature
note: Anyone can write such a token, so its claims must not decide anything.
rule:
  kind: call_expression
  has: { field: function, regex: '(\.insecure_disable_signature_validation|dangerous::insecure_decode(::<.*>)?)$' }
---
id: rust-zip-traversal
language: rust
severity: warning
metadata: { needs: [by_index] }
message: An archive entry's name is joined to a folder
note: "`../` in the name writes outside the folder. Use `enclosed_name`."
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '\.join$' }
    - has: { field: arguments, regex: '^\(\w+\.name\(\)\)$' }
    - inside: { kind: function_item, stopBy: end, regex: '\.by_index\(' }
---
id: rust-world-writable
language: rust
severity: info
metadata: { needs: [_mode] }
message: Every user may write this file
note: Give write permission to the owner alone, as `0o755` and `0o644` do.
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '(::from_mode|\.set_mode)$' }
    - has: { field: arguments, regex: '^\(0o(777|666)\)$' }
---
id: debug-leftover
language: rust
severity: warning
metadata: { needs: [dbg!, debug, xxx] }
message: A debugging aid was left in
note: Remove it before this is merged.
rule:
  kind: macro_invocation
  regex: '^((std::)?dbg!|e?println!\("\[?(DEBUG|XXX))'
