// Uses a page as a person would, and prints what was seen as JSON: node browse.js TASK PATH...
const { execFileSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const { chromium } = require("playwright-core");

const tasks = {
  async flame(page, file, screenshot) {
    const frame = name => page.locator(".frame", { hasText: name }).first();
    const widths = () => page.$$eval(".frame", frames => Object.fromEntries(frames.map(
      item => [item.textContent, item.offsetWidth / item.parentElement.offsetWidth])));
    const seen = {};
    await page.goto(pathToFileURL(file).href);
    seen.title = await page.title();
    seen.start = await widths();
    await page.fill("#search", "LEAF");
    seen.matched = await page.textContent("#matched");
    seen.marked = await page.locator(".match").allTextContents();
    await page.screenshot({ path: screenshot });
    await frame("Small").click();
    seen.zoomed = await widths();
    await page.keyboard.press("Escape");
    seen.reset = await widths();
    seen.threads = await page.locator("#thread option").allTextContents();
    await page.selectOption("#thread", { index: 2 });
    seen.thread = await widths();
    await page.selectOption("#thread", { index: 0 });
    await page.selectOption("#view", "exceptions");
    seen.exceptions = await widths();
    seen.elements = await page.locator("img, b").count();
    return seen;
  },

  // As speedscope's own command opens a file. It says on the console what it could not load.
  async speedscope(page, file) {
    const release = path.join(path.dirname(require.resolve("speedscope/package.json")), "dist/release");
    const loader = `${file}.js`, text = fs.readFileSync(file).toString("base64");
    fs.writeFileSync(loader, `speedscope.loadFileFromBase64("trace.speedscope.json", "${text}")`);
    await page.goto(`${pathToFileURL(release).href}/index.html#localProfilePath=${loader}&view=sandwich`);
    await page.locator("td:visible", { hasText: "%)" }).first().waitFor();
    return { text: await page.innerText("body") };
  },
};

(async () => {
  const [task, ...paths] = process.argv.slice(2);
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
    args: ["--disable-quic", "--no-first-run", "--disable-background-networking",
           "--disable-component-update", "--disable-sync", "--enable-unsafe-swiftshader"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 600 } });
    const problems = [];
    page.setDefaultTimeout(120000);
    page.on("pageerror", error => problems.push(error.message));
    page.on("dialog", dialog => { problems.push(dialog.message()); dialog.dismiss(); });
    await page.route(/^https?:/, route => { problems.push(route.request().url()); route.abort(); });
    console.log(JSON.stringify({ ...await tasks[task](page, ...paths), problems }));
  } finally {
    await browser.close();
  }
})();
