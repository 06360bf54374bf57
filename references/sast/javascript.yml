# These rules are applied to TypeScript too.
id: js-shell-injection
language: javascript
severity: error
metadata: { needs: [child_process] }
message: A shell command is built from a variable
note: The shell interprets any `;` or `$(…)` in the value. Use `execFile` or `spawn` with a list of arguments and no shell.
utils:
  fixed:
    any:
      - kind: string
      - kind: number
      - { kind: identifier, regex: '^([A-Z][A-Z0-9_]*|__dirname)$' }
      - { kind: member_expression, regex: '^process\.execPath$' }
      - { kind: call_expression, has: { field: function, regex: '(?i)quote|escape|^(Number|parseInt)$' } }
      - { kind: template_string, not: { has: { kind: template_substitution, has: { nthChild: 1, not: { matches: fixed } } } } }
      - { kind: binary_expression, not: { has: { nthChild: n, not: { matches: fixed } } } }
rule:
  kind: call_expression
  all:
    - any:
        - has: { field: function, regex: '^((cp|child_?[pP]rocess|require\(.(node:)?child_process.\))\.)?exec(Sync|Async)?$' }
        - all:
            - has: { field: function, regex: '(^|\.)(spawn|execFile)(Sync)?$' }
            - has: { field: arguments, regex: 'shell:\s*true' }
    - has:
        field: arguments
        has:
          nthChild: 1
          pattern: $INPUT
          any: [{ kind: template_string }, { kind: binary_expression }, { regex: '^req(uest)?\.(query|body|params)' }]
          not: { matches: fixed }
    - inside: { kind: program, stopBy: end, regex: 'child_process' }
---
id: js-sql-injection
language: javascript
severity: error
metadata: { needs: [where, insert, update, delete] }
message: A value is formatted into SQL
note: A quote in the value ends the literal and the rest runs as SQL. Use a placeholder and pass the value as a parameter.
utils:
  sql:
    any: [{ kind: string }, { kind: template_string }, { kind: binary_expression }]
    regex: '(?is-u)^["''`]\s*(select\s[\s\w[:punct:]]+\sfrom\s[\s\w[:punct:]]+\swhere\s|insert\s+into\s|update\s+[\w.${}"]+\s+set\s|delete\s+from\s)'
rule:
  any:
    - kind: template_string
      matches: sql
      regex: '(?-u)(\w\s*(=|<|>|\s(?i:like)\s)\s*(''%?)?|[(,]\s*'')\$\{[a-z_]'
      has: { kind: template_substitution, not: { regex: '(?i)escape|placeholder|parseInt' } }
      # A tag such as sql`…` receives the values apart from the text.
      not: { inside: { kind: call_expression, field: arguments } }
    - kind: binary_expression
      all:
        - has: { field: operator, regex: '^\+$' }
        - has: { field: left, matches: sql, regex: '(?-u)(\w\s*(=|<|>|\s(?i:like)\s)\s*(''%?)?|[(,]\s*'')["'']$' }
        - has: { field: right, not: { any: [{ kind: string }, { regex: '^[A-Z0-9_]+$|escape|^(Number|parseInt)\(' }] } }
---
id: js-eval
language: javascript
severity: error
metadata: { needs: [eval] }
message: "`eval` runs text that is not fixed"
note: Whoever controls the text runs code in this process. Use `JSON.parse` for data.
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '^((window|globalThis)\.)?eval$' }
    - has:
        field: arguments
        has:
          nthChild: 1
          pattern: $INPUT
          not: { any: [{ kind: string }, { kind: template_string, not: { has: { kind: template_substitution } } }] }
---
id: js-dynamic-code
language: javascript
severity: warning
metadata: { needs: [new function, vm.] }
message: Code is compiled from text that is not fixed
note: Whoever controls the text runs code in this process; `vm` is no security boundary.
rule:
  any:
    - { kind: new_expression, has: { field: constructor, regex: '^(Function|vm\.Script)$' } }
    - { kind: call_expression, has: { field: function, regex: '^vm\.runIn(New|This)Context$' } }
  has:
    field: arguments
    has: { nthChild: n, not: { any: [{ kind: string }, { kind: object }] } }
---
id: js-unsafe-deserialisation
language: javascript
severity: error
metadata: { needs: [node-serialize] }
message: "`node-serialize` runs code from the data"
note: Its `unserialize` evaluates any function that the text holds. Use `JSON.parse`.
rule:
  kind: call_expression
  has: { field: function, regex: '(^|\.)unserialize$' }
  inside: { kind: program, stopBy: end, regex: 'node-serialize' }
---
id: js-tls-unverified
language: javascript
severity: error
metadata: { needs: [rejectunauthorized] }
message: TLS certificates are not checked
note: Anyone on the path can pose as the server. Remove the option, or pass your CA as `ca`.
rule:
  kind: pair
  regex: '^["'']?rejectUnauthorized["'']?\s*:\s*false$'
  not:
    any:
      # On a server the option is about the client's certificate.
      - inside: { kind: object, regex: 'requestCert' }
      - inside: { any: [{ kind: if_statement }, { kind: ternary_expression }], stopBy: end }
---
id: js-tls-disabled-globally
language: javascript
severity: error
metadata: { needs: [node_tls_] }
message: TLS checks are turned off for the whole process
note: Anyone on the path can pose as any server. Use `NODE_EXTRA_CA_CERTS` for a private CA.
rule:
  kind: assignment_expression
  regex: '^process\.env(\.|\[.)NODE_TLS_REJECT_UNAUTHORIZED(.\])?\s*=\s*["'']?0'
  not: { inside: { kind: if_statement, stopBy: end } }
---
id: js-path-traversal
language: javascript
severity: error
metadata: { needs: [req., request.] }
message: A file is opened at a path from the request
note: "`../` in the value reaches any file. Resolve the path and check that it stays inside its folder, or give `sendFile` a `root`."
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '(^|\.)((read|write|append)File(Sync)?|create(Read|Write)Stream|unlink(Sync)?|sendFile)$' }
    - has:
        field: arguments
        not: { regex: '[{,]\s*root\s*[:,}]' }
        has:
          nthChild: 1
          pattern: $INPUT
          regex: '(?-u)\breq(uest)?\.(query|params|body|url)\b'
          not: { regex: '(?i)basename|sanitize|safe|parseInt' }
---
id: js-reflected-html
language: javascript
severity: warning
metadata: { needs: [req., request.] }
message: A value from the request is sent back inside HTML
note: A link can then run a script on your origin. Escape the value, or use a template engine.
rule:
  kind: call_expression
  all:
    - has: { field: function, regex: '^res(ponse)?\.(send|write|end)$' }
    - has:
        field: arguments
        regex: '(?s)<[a-z].*(\$\{|\+\s*)req(uest)?\.(query|params|body)'
---
id: js-dom-injection
language: javascript
severity: warning
metadata: { needs: [innerhtml, outerhtml] }
message: A value is formatted into the page's HTML
note: Markup in the value becomes part of the page. Set `textContent`, or sanitise the value.
rule:
  kind: assignment_expression
  all:
    - has: { field: left, regex: '\.(inner|outer)HTML$' }
    - has:
        field: right
        any:
          - { kind: template_string, has: { kind: template_substitution } }
          - { kind: binary_expression, has: { nthChild: n, any: [{ kind: identifier }, { kind: member_expression }] } }
          - regex: 'location\.(hash|search)'
        not: { regex: '(?i)escape|saniti[sz]e' }
---
id: js-jwt-unsigned
language: javascript
severity: error
metadata: { needs: [algorithms] }
message: Tokens with no signature are accepted
note: With the `none` algorithm anyone can write a valid token. List only the algorithm that you sign with.
rule:
  kind: pair
  regex: '^algorithms\s*:\s*\[[^\]]*["'']none["'']'
---
id: debug-leftover
language: javascript
severity: warning
metadata: { needs: [debug, .only, xxx] }
message: A debugging aid was left in
note: Remove it before this is merged.
rule:
  any:
    - kind: debugger_statement
    - { kind: member_expression, regex: '^(describe|it|test)\.only$' }
    - { kind: call_expression, regex: '^console\.log\(["''`]\[?(DEBUG|XXX)' }
