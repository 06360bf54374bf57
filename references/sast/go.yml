id: go-shell-injection
language: go
severity: error
metadata: { needs: [exec.command] }
message: A shell command is built from a variable
note: The shell interprets any `;` or `$(…)` in the value. Run the program directly and pass the value as an argument.
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '^exec\.Command(Context)?$' }
    - has:
        field: arguments
        regex: '"(/usr)?(/bin/)?(sh|bash|zsh|cmd)",'
        has:
          pattern: $INPUT
          follows: { regex: '^"(-c|/C)"$', stopBy: { nthChild: n } }
          any:
            - { kind: call_expression, regex: '(?s)^fmt\.Sprintf\(.*%[sv]' }
            - kind: binary_expression
              has: { stopBy: end, any: [{ kind: identifier }, { kind: selector_expression }] }
            - regex: '\.(FormValue|Query\(\)\.Get)\('
          not: { regex: '(?i)quote|escape' }
---
id: go-sql-injection
language: go
severity: error
metadata: { needs: [where, insert, update, delete] }
message: A value is formatted into SQL
note: A quote in the value ends the literal and the rest runs as SQL. Use a placeholder and pass the value as an argument.
utils:
  sql:
    any: [{ kind: interpreted_string_literal }, { kind: raw_string_literal }, { kind: binary_expression }]
    regex: '(?is-u)^["`]\s*(select\s[\s\w[:punct:]]+\sfrom\s[\s\w[:punct:]]+\swhere\s|insert\s+into\s|update\s+[\w.%]+\s+set\s|delete\s+from\s)'
rule:
  any:
    - kind: call_expression
      not: { regex: '(?i)placeholder|quote|escape' }
      all:
        - has: { field: function, regex: '^fmt\.Sprintf$' }
        - has:
            field: arguments
            has: { nthChild: 1, matches: sql, regex: '(?-u)(\w\s*(=|<|>)\s*|''%*)%[sv]' }
    - kind: binary_expression
      all:
        - has: { field: operator, regex: '^\+$' }
        - has: { field: left, matches: sql, regex: '(?-u)(\w\s*(=|<|>|\s(?i:like)\s)\s*(''%?)?|[(,]\s*'')["`]$' }
        - has: { field: right, not: { regex: '^["`]|^strconv\.|(?i:placeholder|quote|escape)' } }
---
id: go-tls-unverified
language: go
severity: error
metadata: { needs: [insecureskipverify] }
message: TLS certificates are not checked
note: Anyone on the path can pose as the server. Remove `InsecureSkipVerify`, or put your CA in `RootCAs`.
rule:
  any:
    - { kind: keyed_element, regex: '^InsecureSkipVerify:\s*true$' }
    - { kind: assignment_statement, regex: '\.InsecureSkipVerify\s*=\s*true$' }
  not:
    any:
      # Behind a condition it is the user's own choice, and these two replace the built-in check.
      - inside: { kind: if_statement, stopBy: end }
      - inside: { kind: literal_value, regex: 'Verify(PeerCertificate|Connection):' }
---
id: go-tls-obsolete
language: go
severity: warning
metadata: { needs: [minversion] }
message: An obsolete version of TLS is allowed
note: TLS 1.0 and 1.1 have known attacks. Use `tls.VersionTLS12` or later.
rule:
  kind: keyed_element
  regex: '^MinVersion:\s*tls\.Version(SSL30|TLS10|TLS11)$'
---
id: go-ssh-host-unverified
language: go
severity: warning
metadata: { needs: [insecureignorehostkey] }
message: Any SSH host key is accepted
note: Anyone on the path can pose as the server. Use `knownhosts.New` or `ssh.FixedHostKey`.
rule:
  kind: call_expression
  has: { field: function, regex: '^ssh\.InsecureIgnoreHostKey$' }
---
id: go-path-traversal
language: go
severity: error
metadata: { needs: [formvalue, pathvalue, url.query] }
message: A file is opened at a path from the request
note: "`../` in the value reaches any file. Use `os.OpenInRoot`, or check the value with `filepath.IsLocal`."
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '^((os|ioutil)\.(Open|OpenFile|Create|ReadFile|WriteFile|Remove|RemoveAll)|http\.ServeFile)$' }
    - has:
        field: arguments
        has:
          pattern: $INPUT
          any: [{ nthChild: 1 }, { nthChild: 3 }]
          regex: '\.((Post)?FormValue|PathValue|URL\.Query\(\)\.Get)\('
          not: { regex: '(?i)\.Base\(|sanitize|secure|safe' }
---
id: go-unescaped-html
language: go
severity: warning
metadata: { needs: [template.] }
message: A value is marked as safe HTML
note: "`template.HTML` turns escaping off. Pass the value as a string and keep the markup in the template."
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '^template\.(HTML|JS)$' }
    - has:
        field: arguments
        regex: '"\s*\+\s*[a-z]|Sprintf\(.*%[sv]|FormValue\(|Query\(\)'
        not: { regex: '(?i)escape|sanitize' }
---
id: go-zip-traversal
language: go
severity: warning
metadata: { needs: [zip., tar.] }
message: An archive entry's name is joined to a folder
note: "`../` in the name writes outside the folder. Check it with `filepath.IsLocal` first."
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '^filepath\.Join$' }
    - has: { field: arguments, regex: ',\s*\w+\.Name\)$' }
    - inside:
        kind: function_declaration
        stopBy: end
        regex: '(zip|tar)\.(Open|New)Reader\('
        not: { regex: 'IsLocal|HasPrefix|\.Rel\(|"\.\."' }
---
id: debug-leftover
language: go
severity: warning
metadata: { needs: [spew., breakpoint, debug, xxx] }
message: A debugging aid was left in
note: Remove it before this is merged.
rule:
  kind: call_expression
  regex: '^(spew\.Dump\(|runtime\.Breakpoint\(|(fmt\.P|p)rint(ln|f)?\("\[?(DEBUG|XXX))'
