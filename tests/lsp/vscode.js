// Activates the extension against stand-ins for VS Code and its client library, in the workspace
// that the argument describes, and prints what it did.

const Module = require("node:module");

const { folder, trusted, setting } = JSON.parse(process.argv[2]);
const seen = { started: [] };
const handlers = {};
const keep = (name) => (...given) => (handlers[given.length > 1 ? given[0] : name] = given.at(-1));

const vscode = {
  EventEmitter: class {},
  Uri: { from: (parts) => parts },
  ViewColumn: {},
  commands: { registerCommand: keep() },
  window: {
    async showTextDocument(uri) {
      seen.python = await handlers[uri.scheme].provideTextDocumentContent(uri);
    },
  },
  workspace: {
    isTrusted: trusted,
    workspaceFolders: [{ uri: { fsPath: folder } }],
    getConfiguration: () => ({ get: () => setting }),
    registerTextDocumentContentProvider: keep(),
    onDidChangeTextDocument: keep("edit"),
    onDidChangeConfiguration: keep("configure"),
    onDidGrantWorkspaceTrust: keep("trust"),
  },
};

class LanguageClient {
  constructor(id, name, { command, args }) {
    this.start = async () => seen.started.push([command, ...args]);
  }
  isRunning = () => false;
  sendRequest = async (method, params) => [params.command, ...params.arguments];
}

const standIns = { vscode, "vscode-languageclient/node": { LanguageClient } };
const load = Module._load;
Module._load = (name, ...rest) => standIns[name] ?? load(name, ...rest);

(async () => {
  await require("../../editors/extension.js").activate({ subscriptions: [] });
  seen.before = seen.started.length;
  if (!trusted) {
    vscode.workspace.isTrusted = true;
    await handlers.trust();
  }
  await handlers["leia.showPython"]({ path: "/a.leia", toString: () => "file:///a.leia" });
  console.log(JSON.stringify(seen));
})();
