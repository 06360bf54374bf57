id: python-shell-injection
language: python
severity: error
metadata: { needs: [os.system, os.popen, shell, getoutput, getstatusoutput] }
message: A shell command is built from a variable
note: The shell interprets any `;` or `$(…)` in the value. Pass a list of arguments with no shell, or wrap each value in `shlex.quote`.
utils:
  quoted:
    kind: call
    has: { field: function, regex: '^(shlex\.|pipes\.)?quote$|^shlex\.join$|^int$' }
  fixed:
    any:
      - kind: integer
      - { kind: identifier, regex: '^_?[A-Z][A-Z0-9_]*$' }
      - { kind: attribute, regex: '^sys\.executable$' }
      - matches: quoted
      - kind: string
        not: { has: { kind: interpolation, not: { has: { field: expression, matches: fixed } } } }
      - any: [{ kind: binary_operator }, { kind: concatenated_string }, { kind: parenthesized_expression }, { kind: tuple }, { kind: list }]
        not: { has: { nthChild: n, not: { any: [{ matches: fixed }, { kind: comment }] } } }
      - kind: call
        all:
          - has: { field: function, regex: '["'']\.format$' }
          - has: { field: arguments, not: { has: { nthChild: n, not: { matches: fixed } } } }
rule:
  kind: call
  all:
    - any:
        - has: { field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell)$' }
        - all:
            - has: { field: function, regex: '^((subprocess|sp)\.)?(run|call|check_call|check_output|Popen)$' }
            - has: { field: arguments, has: { kind: keyword_argument, regex: '^shell\s*=\s*True$' } }
    - has:
        field: arguments
        has: { nthChild: 1, pattern: $INPUT, not: { any: [{ matches: fixed }, { kind: comment }, { kind: keyword_argument }] } }
---
id: python-sql-injection
language: python
severity: error
metadata: { needs: [where, insert, update, delete] }
message: A value is formatted into SQL
note: A quote in the value ends the literal and the rest runs as SQL. Use a placeholder and pass the value as a parameter.
utils:
  sql:
    any: [{ kind: string }, { kind: concatenated_string }, { kind: binary_operator }]
    regex: '(?is-u)^[a-z]{0,2}["'']+\s*(select\s[\s\w[:punct:]]+\sfrom\s[\s\w[:punct:]]+\swhere\s|insert\s+into\s|update\s+[\w.{}"]+\s+set\s|delete\s+from\s)'
rule:
  any:
    - matches: sql
      any: [{ kind: string }, { kind: concatenated_string }]
      regex: '(?-u)(\w\s*(=|<|>|\s(?i:like)\s)\s*(''%?)?|[(,]\s*'')\{[a-z_]'
      has: { kind: interpolation, stopBy: end, not: { regex: '^\{(int|float)\(|placeholder' } }
    - kind: binary_operator
      all:
        - has: { field: operator, regex: '^%$' }
        - has: { field: left, matches: sql, regex: '(?-u)(\w\s*(=|<|>)\s*|''%*)%s', not: { regex: '%%s' } }
        - has: { field: right, not: { regex: '^[A-Z0-9_(), ]+$' } }
    - kind: binary_operator
      all:
        - has: { field: operator, regex: '^\+$' }
        - has: { field: left, matches: sql, regex: '(?-u)(\w\s*(=|<|>|\s(?i:like)\s)\s*(''%?)?|[(,]\s*'')["'']$' }
        - has: { field: right, not: { any: [{ kind: string }, { regex: '^[A-Z0-9_]+$|^str\(int\(' }] } }
    - kind: call
      has:
        field: function
        regex: '\.format$'
        has: { field: object, matches: sql, regex: '(?-u)(\w\s*(=|<|>)\s*|''%?)\{\w*\}' }
---
id: python-eval
language: python
severity: error
metadata: { needs: [eval] }
message: "`eval` runs text that is not fixed"
note: Whoever controls the text runs code in this process. Use `ast.literal_eval` or `json.loads` for data.
rule:
  kind: call
  all:
    - has: { field: function, regex: '^eval$' }
    - has:
        field: arguments
        has:
          nthChild: 1
          pattern: $INPUT
          not: { any: [{ kind: string, not: { has: { kind: interpolation } } }, { regex: '^repr\(' }] }
---
id: python-exec
language: python
severity: warning
metadata: { needs: [exec] }
message: "`exec` runs text that is not fixed"
note: Whoever controls the text runs code in this process. Call a function, or look one up in a table.
rule:
  kind: call
  all:
    - has: { field: function, regex: '^exec$' }
    - has:
        field: arguments
        has:
          nthChild: 1
          pattern: $INPUT
          not: { any: [{ kind: string, not: { has: { kind: interpolation } } }, { regex: '^compile\(|\.read(_text)?\(' }] }
---
id: python-unsafe-yaml
language: python
severity: error
metadata: { needs: [yaml.] }
message: YAML is loaded with a loader that can run code
note: A document can name any Python callable. Use `yaml.safe_load`.
rule:
  kind: call
  any:
    - has: { field: function, regex: '^yaml\.unsafe_load(_all)?$' }
    - all:
        - has: { field: function, regex: '^yaml\.load(_all)?$' }
        - has:
            field: arguments
            any:
              - not: { has: { nthChild: 2 } }
              - regex: '[=, ](yaml\.)?C?(Unsafe)?Loader\s*,?\s*\)$'
        # ruamel's `yaml = YAML()` has a safe method of the same name.
        - not: { inside: { kind: module, stopBy: end, regex: 'ruamel' } }
---
id: python-pickle-of-input
language: python
severity: error
metadata: { needs: [pickle., dill., marshal.] }
message: Data from outside is unpickled
note: Unpickling runs whatever code the data names. Use JSON for anything that crosses a trust boundary.
rule:
  kind: call
  all:
    - has: { field: function, regex: '^(c?[pP]ickle|dill|marshal)\.loads?$|^jsonpickle\.decode$' }
    - has: { field: arguments, regex: '(?-u)\b(request|req|response|resp)\.|\.recv\(|urlopen\(|b64decode\(|cookie|untrusted|user_(input|data)' }
---
id: python-pickle
language: python
severity: warning
metadata: { needs: [pickle., dill., marshal.] }
message: Unpickling runs code from the data
note: That is safe only for data that this program wrote and nobody else can change. Otherwise use JSON.
rule:
  kind: call
  all:
    - has: { field: function, regex: '^(c?[pP]ickle|dill|marshal)\.loads?$|^jsonpickle\.decode$' }
    - has:
        field: arguments
        not: { regex: '(?-u)\.dumps\(|\b(request|req|response|resp)\.|\.recv\(|urlopen\(|b64decode\(|cookie|untrusted|user_(input|data)' }
---
id: python-tls-unverified
language: python
severity: error
metadata: { needs: [verify] }
message: TLS certificates are not checked
note: Anyone on the path can pose as the server. Remove `verify=False`, or set `verify` to your CA bundle.
rule:
  kind: keyword_argument
  regex: '^verify\s*=\s*False$'
  inside:
    kind: argument_list
    inside:
      kind: call
      has: { field: function, regex: '^(requests|httpx)\.|(?i:session|client)\.(get|post|put|patch|delete|head|request|send)$' }
---
id: python-tls-context-unverified
language: python
severity: error
metadata: { needs: [ssl.] }
message: The TLS context accepts any certificate
note: Anyone on the path can pose as the server. Use `ssl.create_default_context`, with `cafile` for a private CA.
rule:
  any:
    - { kind: attribute, regex: '^ssl\._create_unverified_context$' }
    - { kind: assignment, regex: '\.verify_mode\s*=\s*ssl\.CERT_NONE$' }
  # Behind a condition it is the user's own choice.
  not: { inside: { kind: if_statement, stopBy: { kind: function_definition } } }
---
id: python-path-traversal
language: python
severity: error
metadata: { needs: [request.] }
message: A file is opened at a path from the request
note: "`../` or an absolute path in the value reaches any file. Resolve the path and check that it stays inside its folder, or use `send_from_directory`."
rule:
  kind: call
  all:
    - has: { field: function, regex: '^(open|(flask\.)?send_file|FileResponse|os\.(remove|unlink)|shutil\.rmtree)$' }
    - has:
        field: arguments
        has:
          nthChild: 1
          pattern: $INPUT
          regex: '(?-u)\brequest\.(args|form|values|json|GET|POST|query_params|path_params)\b'
          not: { regex: 'secure_filename|basename|safe_join|int\(' }
---
id: python-tar-traversal
language: python
severity: warning
metadata: { needs: [extractall] }
message: A tar archive is extracted without a filter
note: Its entries can write outside the folder. Pass `filter="data"`.
rule:
  kind: call
  all:
    - has: { field: function, regex: '\.extractall$' }
    - has: { field: arguments, not: { regex: '(filter|members)\s*=' } }
    - any:
        - regex: '^tarfile\.open\('
        - inside: { kind: with_statement, stopBy: end, has: { kind: with_clause, regex: 'tarfile\.open\(' } }
---
id: python-template-injection
language: python
severity: error
metadata: { needs: [render_template_string] }
message: A value is formatted into a template's source
note: Jinja evaluates any `{{ … }}` in the value. Keep the template fixed and pass the value as a variable.
rule:
  kind: call
  all:
    - has: { field: function, regex: '^(flask\.)?render_template_string$' }
    - has:
        field: arguments
        has:
          nthChild: 1
          any:
            - { kind: string, has: { kind: interpolation } }
            - { kind: binary_operator, has: { field: right, not: { any: [{ kind: string }, { regex: '^[A-Z0-9_]+$' }] } } }
            - regex: '^request\.'
---
id: python-jwt-unverified
language: python
severity: warning
metadata: { needs: [jwt.decode] }
message: A token is decoded without checking its signature
note: Anyone can write such a token, so its claims must not decide anything. Pass the key and `algorithms`.
rule:
  kind: call
  all:
    - has: { field: function, regex: '^jwt\.decode$' }
    - has: { field: arguments, regex: 'verify(_signature["'']\s*:|\s*=)\s*False' }
---
id: python-predictable-temp-file
language: python
severity: warning
metadata: { needs: [mktemp] }
message: "`tempfile.mktemp` only picks a name"
note: Another user can put a link there first. Use `NamedTemporaryFile` or `mkstemp`.
rule:
  kind: call
  has: { field: function, regex: '^tempfile\.mktemp$' }
---
id: debug-leftover
language: python
severity: warning
metadata: { needs: [breakpoint, set_trace, debug, xxx] }
message: A debugging aid was left in
note: Remove it before this is merged.
rule:
  kind: call
  regex: '^(breakpoint\(\)|(i?pdb|pudb)\.set_trace\(|print\(f?["'']\[?(DEBUG|XXX))'
