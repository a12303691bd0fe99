// Starts `leiac lsp` for Leia and lmai files, and shows the generated Python beside a source.

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const PYTHON_SCHEME = "leia-python";
const IN_VENV = process.platform === "win32" ? ".venv/Scripts/leiac.exe" : ".venv/bin/leiac";
const REFRESH_DELAY_MS = 300;

let client;
// Starts and stops take turns.
let changing = Promise.resolve();

function executable() {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const setting = vscode.workspace.getConfiguration("leia").get("executable");
  if (setting) {
    const isBareName = path.basename(setting) === setting;
    return isBareName ? setting : path.resolve(folders[0] ?? "", setting);
  }
  return folders.map((folder) => path.join(folder, IN_VENV)).find(fs.existsSync) ?? "leiac";
}

async function stop() {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) await stopping.stop();
}

async function start() {
  // A workspace can supply the program, through its .venv or its settings.
  if (!vscode.workspace.isTrusted) return;
  const command = executable();
  const documentSelector = ["leia", "lmai"].flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ language, scheme })),
  );
  const starting = new LanguageClient("leia", "Leia", { command, args: ["lsp"] }, { documentSelector });
  try {
    await starting.start();
    client = starting;
  } catch {
    vscode.window.showErrorMessage(
      `"${command} lsp" did not start. Install leiac with its lsp extra in the project's .venv, ` +
        "or set leia.executable.",
    );
  }
}

function restart() {
  changing = changing.then(stop).then(start, start);
  return changing;
}

function pythonUri(source) {
  const name = `${path.posix.parse(source.path).name}.py`;
  return vscode.Uri.from({ scheme: PYTHON_SCHEME, path: `/${name}`, query: source.toString() });
}

async function pythonText(uri) {
  await changing;
  if (!client) return "# The language server is not running.\n";
  const request = { command: "leiac.python", arguments: [uri.query] };
  try {
    return await client.sendRequest("workspace/executeCommand", request);
  } catch (error) {
    return `# ${error.message}\n`;
  }
}

async function showPython(source = vscode.window.activeTextEditor?.document.uri) {
  if (!source) return;
  const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
  await vscode.window.showTextDocument(pythonUri(source), options);
}

function activate(context) {
  const { commands, workspace } = vscode;
  const stale = new vscode.EventEmitter();
  let refreshing;
  context.subscriptions.push(
    stale,
    commands.registerCommand("leia.showPython", showPython),
    commands.registerCommand("leia.restart", restart),
    workspace.registerTextDocumentContentProvider(PYTHON_SCHEME, {
      onDidChange: stale.event,
      provideTextDocumentContent: pythonText,
    }),
    workspace.onDidChangeTextDocument(({ document }) => {
      if (!["leia", "lmai"].includes(document.languageId)) return;
      clearTimeout(refreshing);
      refreshing = setTimeout(() => stale.fire(pythonUri(document.uri)), REFRESH_DELAY_MS);
    }),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("leia.executable")) restart();
    }),
  );
  return restart();
}

module.exports = { activate, deactivate: () => changing.then(stop) };
