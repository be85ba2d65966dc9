// What every part may know of the figures on show: the core's status as of those figures.

export const shown = {
  status: null,
  // now is the core's time, so that a wrong clock in the browser changes no age.
  get now() {
    return Date.parse(this.status.time);
  },
  get scope() {
    return { rm: this.status.partition?.rm, partition: this.status.partition?.name };
  },
};

// refresh asks for fresh figures at once, even while updates are paused.
export const refresh = () => dispatchEvent(new Event("outdated"));
