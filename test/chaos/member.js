import { startProxy } from '../support/proxy.js';
import { crash } from '../support/site.js';
import { until } from '../support/until.js';

/** One place in the fleet: a worker, a scheduler or the ledger service, with a network of its own, whose process can be replaced. */
export class Member {
  /** What its processes said before they ended without being killed. */
  deaths = [];
  /** Every process that it has had. */
  children = [];
  #child;

  constructor(site, place, proxies, preload) {
    Object.assign(this, { site, place, proxies, preload });
  }

  static async start(site, place, preload) {
    const proxies = {};
    if (site.mode !== 'embedded') proxies.postgres = await startProxy(site.databaseUrl);
    if (site.mode === 'redis') proxies.redis = await startProxy(site.env.STEPWELL_REDIS_URL);
    const member = new Member(site, place, proxies, preload);
    // Nothing else ends a detached process when this one leaves early.
    process.on('exit', () => member.#child?.kill('SIGKILL'));
    await member.#launch();
    return member;
  }

  signal(name) {
    this.#child.kill(name);
  }

  timesTakenForDead() {
    return this.#child.said.split('taken for dead').length - 1;
  }

  async restart() {
    await this.stopProcess();
    await this.#launch();
  }

  close() {
    for (const proxy of Object.values(this.proxies)) proxy.close();
  }

  async stopProcess() {
    const child = this.#child;
    if (child.exitCode !== null || child.signalCode !== null) this.deaths.push(child.said.slice(-2000));
    await crash(child);
  }

  /** A process that starts while Postgres is away ends at once, and is started again as a supervisor would. */
  async #launch() {
    this.name = `${this.place}.${this.children.length}`;
    const env = {
      STEPWELL_DATABASE_URL: this.proxies.postgres?.url,
      STEPWELL_REDIS_URL: this.proxies.redis?.url,
      CHAOS_WORKER: this.name,
    };
    const roles = this.site.mode === 'embedded' ? [] : [this.place.split('-')[0]];
    // In a session of its own, as under a supervisor. Linux shares a busy machine out by session.
    const options = { env, preload: this.preload, detached: true };
    let failure;
    const serve = () =>
      this.site.serve(roles, options).catch((error) => {
        failure = error;
      });
    const { child, url } = await until(serve).catch(() => {
      throw new Error(`${this.place} does not start: ${failure.message}`);
    });
    this.#child = child;
    this.url = url;
    this.children.push(this.#child);
  }
}
