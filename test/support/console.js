import axe from 'axe-core';
import { afterAll, beforeAll, describe } from 'vitest';
import { chromiumPath, launchBrowser, openConsole } from './browser.js';
import { canRun, servers } from './fixtures.js';
import { startService } from './service.js';
import { Site } from './site.js';

export const MARKUP = '<img src=x onerror=alert(1)>';
const DESKTOP = { width: 1360, height: 900 };
const PHONE = { width: 390, height: 800 };

/** What lies beyond the right edge of the window: the page, a dialog's content, or a control that no graph or tab bar scrolls to. */
function findOverflow() {
  const wide = [document.documentElement, ...document.querySelectorAll('dialog')].filter(
    (box) => box.scrollWidth > box.clientWidth,
  );
  const controls = [...document.querySelectorAll('button, input, select, textarea')].filter(
    (control) => !control.closest('.graph, .tabs') && control.getBoundingClientRect().right > innerWidth,
  );
  return [...wide, ...controls].map((box) => `too wide: ${box.outerHTML.slice(0, 120)}`);
}

/** Ways to use the page that `ui.page` is at the time. */
function gesturesOf(ui) {
  const click = (role, name, within = ui.page) => within.getByRole(role, { name, exact: true }).click();
  const see = (text, within = ui.page) => within.getByText(text).first().waitFor();
  const dialog = (name) => ui.page.getByRole('dialog', { name });
  return {
    click,
    see,
    dialog,
    card: (name) => ui.page.getByRole('region', { name }),
    row: (hasText, within = ui.page) => within.getByRole('row').filter({ hasText }),
    seeStatus: (status) => see(status, ui.page.locator('header.page')),
    async confirm(question, button) {
      await click('button', button, dialog(question));
      await dialog(question).waitFor({ state: 'hidden' });
    },
    /** Reads everything again at once, as a return to the tab does, to save a test the wait for the next poll. */
    refresh: () => ui.page.evaluate(() => dispatchEvent(new Event('visibilitychange'))),
    /** The next request to such an address reaches the service, and its answer is lost. */
    loseAnswer: (url) => ui.page.route(url, (route) => route.fetch().then(() => route.abort()), { times: 1 }),
    async ended(workflow, inputs, id) {
      await ui.service.sdk.start(workflow, inputs, { id });
      await ui.service.sdk.waitAll([id]);
    },
    counts: (...keys) => keys.map((key) => ui.site.witness.count(key)),
    /**
     * What axe finds serious in the page as it stands, light on a desktop and dark on a phone, and what overflows.
     * With CONSOLE_PICTURES set to a folder, it saves the page there in both themes at both widths.
     */
    async flaws(name) {
      const { page } = ui;
      if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
      const found = [];
      for (const [viewport, colorScheme, isChecked] of [
        [PHONE, 'light', false],
        [PHONE, 'dark', true],
        [DESKTOP, 'dark', false],
        [DESKTOP, 'light', true],
      ]) {
        const folder = process.env.CONSOLE_PICTURES;
        if (!isChecked && !folder) continue;
        await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
        if (folder)
          await page.screenshot({ path: `${folder}/${name}-${viewport.width}-${colorScheme}.png`, fullPage: true });
        if (!isChecked) continue;
        const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
        const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
        found.push(
          ...serious.map(({ id, nodes }) => `${id} (${colorScheme}): ${nodes[0].html} ${nodes[0].failureSummary}`),
        );
        found.push(...(await page.evaluate(findOverflow)));
      }
      return found;
    },
  };
}

/**
 * A suite whose tests take turns in one signed-in page of a real Chromium. `define` gets `ui`, which has the gestures at
 * once, and `site`, `service`, `browser`, `page` and `complaints` while the tests run. `prepare(site, own)` comes before the service starts.
 */
export function describeConsole(
  name,
  {
    mode = canRun('postgres') ? 'postgres' : 'embedded',
    files = {},
    prepare,
    serve = startService,
    open = openConsole,
  },
  define,
) {
  describe.runIf(chromiumPath && canRun(mode)).sequential(name, () => {
    const [ui, owned] = [{}, []];
    const own = (resource) => owned.unshift(resource) && resource;
    beforeAll(async () => {
      ui.site = own(await Site.create(mode, servers ?? {})).write(files);
      await prepare?.(ui.site, own);
      [ui.service, ui.browser] = await Promise.all([serve(ui.site), launchBrowser().then(own)]);
      Object.assign(ui, await open(ui.browser, ui.service, { viewport: DESKTOP }));
    });
    afterAll(async () => {
      await Promise.all(owned.map((resource) => resource.close()));
      if (ui.complaints?.length > 0) throw new Error(ui.complaints.join('\n'));
    });
    define(Object.assign(ui, gesturesOf(ui)));
  });
}
