id: go-shell-injection
invalid:
  - 'func f() { exec.Command("sh", "-c", "ls "+name) }'
  - 'func f() { exec.CommandContext(ctx, "bash", "-c", fmt.Sprintf("ls %s", name)) }'
valid:
  - 'func f() { exec.Command("ls", "-c", "./"+name) }'
  - 'func f() { exec.Command("sh", "-c", `ls "$1"`, "sh", "./"+name) }'
---
id: go-sql-injection
invalid:
  - 'func f() { db.Query(fmt.Sprintf("SELECT * FROM users WHERE name = ''%s''", name)) }'
  - 'func f() { db.Query("SELECT * FROM users WHERE id = " + id) }'
valid:
  - 'func f() { db.Query("SELECT * FROM users WHERE id = ?", id) }'
  - 'func f() { db.Query(fmt.Sprintf("SELECT * FROM %s WHERE id = $%d", table, n), id) }'
---
id: go-tls-unverified
invalid:
  - 'func f() { use(&tls.Config{InsecureSkipVerify: true}) }'
  - 'func f() { config.InsecureSkipVerify = true }'
valid:
  - 'func f() { use(&tls.Config{InsecureSkipVerify: insecure}) }'
  - 'func f() { use(&tls.Config{InsecureSkipVerify: true, VerifyConnection: pinned}) }'
---
id: go-tls-obsolete
invalid:
  - 'func f() { use(&tls.Config{MinVersion: tls.VersionTLS10}) }'
valid:
  - 'func f() { use(&tls.Config{MinVersion: tls.VersionTLS12}) }'
---
id: go-ssh-host-unverified
invalid:
  - 'func f() { config.HostKeyCallback = ssh.InsecureIgnoreHostKey() }'
valid:
  - 'func f() { config.HostKeyCallback = ssh.FixedHostKey(key) }'
---
id: go-path-traversal
invalid:
  - 'func f() { os.ReadFile(filepath.Join(dir, r.URL.Query().Get("name"))) }'
valid:
  - 'func f() { os.ReadFile(filepath.Join(dir, filepath.Base(r.FormValue("name")))) }'
  - 'func f() { os.WriteFile(target, []byte(r.FormValue("text")), 0o600) }'
---
id: go-unescaped-html
invalid:
  - 'func f() { use(template.HTML("<b>" + name + "</b>")) }'
valid:
  - 'func f() { use(template.HTML("<b>" + html.EscapeString(name) + "</b>")) }'
---
id: go-zip-traversal
invalid:
  - 'func f() { h, _ := tar.NewReader(r).Next(); os.Create(filepath.Join(dir, h.Name)) }'
valid:
  - 'func f() { h, _ := tar.NewReader(r).Next(); if filepath.IsLocal(h.Name) { os.Create(filepath.Join(dir, h.Name)) } }'
---
id: debug-leftover
invalid:
  - 'func f() { fmt.Println("DEBUG", rows) }'
valid:
  - 'func f() { fmt.Println("Done") }'
