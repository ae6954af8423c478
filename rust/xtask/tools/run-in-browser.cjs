// Serves a web export on the loopback address and runs it in a browser with an empty profile. It
// prints the console, and exits as the game does. Chromium runs headless, and Firefox on $DISPLAY.
//
//   node run-in-browser.cjs chromium|firefox PROGRAM INDEX_HTML [GODOT_ARGUMENT...]
//
// A test acts as the player through `window.player`: see tests/platforms/web/browser_player.gd.
"use strict";

const { once } = require("node:events");
const { readFile, readdir } = require("node:fs/promises");
const { createServer } = require("node:http");
const { basename, dirname, extname, join } = require("node:path");
const { chromium, firefox } = require("playwright-core");

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};
const LAST_LINES = ["[test] done", "scripted run passed"];
const ENGINE_FAULTS_AT_QUIT = [
  // Its audio code uses a context that it has closed.
  /^TypeError/,
  // A debug template frees its OS object at the wrong address, which sometimes aborts. A panic of
  // ours aborts too, but is in the log by then.
  /native code called abort/,
  // Or that `free` traps, four calls below the main loop. Any clean-up of ours is deeper.
  /^RuntimeError: memory access out of bounds(\n +at .*wasm-function.*){1,4}\n +at callUserCallback/,
];
const CHROMIUM_OPTIONS = [
  "--autoplay-policy=no-user-gesture-required",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--use-angle=swiftshader",
  "--enable-unsafe-swiftshader",
];
const FIREFOX_PREFERENCES = {
  "media.autoplay.default": 0,
  // With no sound card the mixer would never run.
  "media.cubeb.force_mock_context": true,
  "webgl.force-enabled": true,
  // Optimising the whole engine would take longer than a test file runs.
  "javascript.options.wasm_optimizingjit": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  // Whatever else Firefox would fetch for itself goes nowhere. The page's address needs no look-up.
  "network.dns.disabled": true,
};

const [browserName, executablePath, index, ...godotArguments] = process.argv.slice(2);
// Each run has a working folder of its own, which is removed after it.
const downloadsPath = join(process.cwd(), "downloads");

async function serve() {
  const original = await readFile(index, "utf8");
  const settings = `"args":${JSON.stringify(godotArguments)},"onExit":window.gameExited`;
  const page = original.replace('"args":[]', () => settings);
  // Only threads need isolation. Without it the browser's clock is coarser, as on most hosts.
  const headers = original.includes("GODOT_THREADS_ENABLED = true") ? ISOLATION : {};
  const server = createServer(async (request, response) => {
    const name = basename(new URL(request.url, "http://127.0.0.1").pathname);
    const path = join(dirname(index), name);
    const body = name === basename(index) ? page : await readFile(path).catch(() => null);
    const type = TYPES[extname(name)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "Content-Type": type, ...headers }).end(body ?? "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}/${basename(index)}`;
}

// Runs in the page. On a desktop, too, `--fixed-fps` does not wait for the screen.
function stopWaitingForTheScreen() {
  const channel = new MessageChannel();
  const waiting = [];
  channel.port1.onmessage = () => waiting.shift()(performance.now());
  window.requestAnimationFrame = (callback) => {
    channel.port2.postMessage(0);
    return waiting.push(callback);
  };
}

async function actAsPlayer(page) {
  // The player picks the file that they have downloaded. Playwright reports no download of Firefox's.
  page.on("filechooser", async (chooser) => {
    const [name] = await readdir(downloadsPath);
    await chooser.setFiles(join(downloadsPath, name));
  });
  const actions = {
    keyDown: (key) => page.keyboard.down(key),
    keyUp: (key) => page.keyboard.up(key),
    reload: () => page.reload({ waitUntil: "commit", timeout: 0 }),
    open: (link) => page.goto(link, { waitUntil: "commit", timeout: 0 }),
  };
  await page.exposeFunction("player", async (action, value) => void (await actions[action](value)));
}

function viewport() {
  const option = godotArguments.indexOf("--resolution");
  const [width, height] = (option < 0 ? "640x360" : godotArguments[option + 1]).split("x");
  return { width: Number(width), height: Number(height) };
}

function launch() {
  if (browserName === "chromium") {
    return chromium.launch({ executablePath, downloadsPath, args: CHROMIUM_OPTIONS });
  }
  // This channel drives an ordinary Firefox. The default one needs Playwright's own build.
  const options = { channel: "moz-firefox", headless: false, firefoxUserPrefs: FIREFOX_PREFERENCES };
  return firefox.launch({ executablePath, downloadsPath, ...options });
}

async function main() {
  const browser = await launch();
  const page = await browser.newPage({ viewport: viewport() });
  const exit = (code) => browser.close().then(() => process.exit(code));
  let hasFinished = false;
  const crash = (error) => {
    if (hasFinished && ENGINE_FAULTS_AT_QUIT.some((fault) => fault.test(error.stack))) {
      return exit(0);
    }
    console.log(`ERROR: ${error.stack ?? "the page crashed"}`);
    exit(1);
  };
  page.on("console", (message) => {
    hasFinished ||= LAST_LINES.includes(message.text());
    console.log(message.text());
  });
  page.on("pageerror", crash).on("crash", crash);
  await page.exposeFunction("gameExited", (code) => void exit(code));
  await actAsPlayer(page);
  if (godotArguments.includes("--fixed-fps")) {
    await page.addInitScript(stopWaitingForTheScreen);
  }
  await page.goto(await serve(), { waitUntil: "commit", timeout: 0 });
}

main();
