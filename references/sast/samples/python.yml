id: python-shell-injection
invalid:
  - 'os.system("ls " + name)'
  - 'subprocess.run(f"tar xf {name}", shell=True, check=True)'
  - 'subprocess.check_output(command, shell=True)'
  - 'os.popen("ls %s" % name)'
  - 'os.system("ls {}".format(name))'
valid:
  - 'subprocess.run(["ls", name])'
  - 'subprocess.run("ls | wc -l", shell=True)'
  - 'os.system("ls " + shlex.quote(name))'
  - 'os.system(f"{sys.executable} {SCRIPT} {shlex.quote(name)}")'
  - 'os.system("ls {}".format(quote(name)))'
  - 'subprocess.run(command, shell=False)'
  - 'text = "os.system(name)"'
---
id: python-sql-injection
invalid:
  - 'db.execute(f"SELECT * FROM users WHERE id = {user_id}")'
  - 'query = "SELECT * FROM users WHERE name = ''%s''" % name'
  - 'db.execute("DELETE FROM users WHERE name = ''" + name + "''")'
  - 'db.execute("UPDATE users SET name = ''{}''".format(name))'
  - 'db.execute(f"INSERT INTO users VALUES (''{name}'')")'
valid:
  - 'db.execute("SELECT * FROM users WHERE id = %s", (user_id,))'
  - 'db.execute(f"SELECT * FROM {table} WHERE id = ?", [user_id])'
  - 'db.execute(f"SELECT * FROM users WHERE id IN ({marks})", ids)'
  - 'db.execute("SELECT * FROM %s WHERE id = %%s" % table, ids)'
  - 'db.execute(f"SELECT * FROM users WHERE state = {ACTIVE}")'
  - 'print(f"Select a row from the list, page = {page}")'
---
id: python-eval
invalid:
  - 'eval(text)'
  - 'eval(f"{a} + {b}")'
valid:
  - 'ast.literal_eval(text)'
  - 'model.eval()'
  - 'eval("1 + 1")'
  - 'eval(repr(value))'
---
id: python-exec
invalid:
  - 'exec(source, scope)'
valid:
  - 'exec(file.read(), about)'
  - 'session.exec(query)'
---
id: python-unsafe-yaml
invalid:
  - 'yaml.load(text)'
  - 'yaml.load(text, Loader=yaml.Loader)'
  - 'yaml.unsafe_load(text)'
valid:
  - 'yaml.safe_load(text)'
  - 'yaml.load(text, Loader=yaml.SafeLoader)'
  - |
    from ruamel.yaml import YAML
    yaml = YAML()
    yaml.load(text)
---
id: python-pickle-of-input
invalid:
  - 'pickle.loads(request.data)'
  - 'pickle.loads(base64.b64decode(token))'
valid:
  - 'json.loads(request.data)'
---
id: python-pickle
invalid:
  - 'pickle.load(file)'
valid:
  - 'pickle.loads(pickle.dumps(value))'
---
id: python-tls-unverified
invalid:
  - 'requests.get(url, verify=False)'
  - 'self.session.post(url, verify=False)'
valid:
  - 'requests.get(url, verify=verify)'
  - 'archive.check(verify=False)'
---
id: python-tls-context-unverified
invalid:
  - 'context = ssl._create_unverified_context()'
  - 'context.verify_mode = ssl.CERT_NONE'
valid:
  - |
    if insecure:
        context.verify_mode = ssl.CERT_NONE
  - 'context.verify_mode = ssl.CERT_REQUIRED'
---
id: python-path-traversal
invalid:
  - 'open(os.path.join(ROOT, request.args["name"]))'
valid:
  - 'open(os.path.join(ROOT, secure_filename(request.args["name"])))'
  - 'open(os.path.join(ROOT, name))'
---
id: python-tar-traversal
invalid:
  - |
    with tarfile.open(path) as archive:
        archive.extractall(folder)
valid:
  - |
    with tarfile.open(path) as archive:
        archive.extractall(folder, filter="data")
  - |
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
---
id: python-template-injection
invalid:
  - 'render_template_string(f"Hello {name}")'
valid:
  - 'render_template_string("Hello {{ name }}", name=name)'
---
id: python-jwt-unverified
invalid:
  - 'jwt.decode(token, options={"verify_signature": False})'
valid:
  - 'jwt.decode(token, key, algorithms=["HS256"])'
---
id: python-predictable-temp-file
invalid:
  - 'tempfile.mktemp()'
valid:
  - 'tmp_path_factory.mktemp("data")'
---
id: debug-leftover
invalid:
  - 'breakpoint()'
  - 'import pdb; pdb.set_trace()'
  - 'print("DEBUG", rows)'
valid:
  - '# breakpoint()'
  - 'print("Done")'
  - 'log.debug("DEBUG")'
