// Runs the scene's clocks, triggers and keyframes. It knows nothing about drawing.

const EASES = {
  linear: (x) => x,
  "ease-in": (x) => x * x,
  "ease-out": (x) => x * (2 - x),
  "ease-in-out": (x) => x * x * (3 - 2 * x),
  step: () => 0,
};

// What a trigger can do, given the director, the target's index and the action with its arguments.
const ACTIONS = {
  play: (director, target) => {
    const { sound } = director.scene.objects[target];
    const isSpent = sound && sound.isAlone && director.clip(target).isOver;
    if (isSpent) ACTIONS.restart(director, target);
    director.pause(target, false);
  },
  pause: (director, target) => director.pause(target, true),
  toggle: (director, target) => {
    const isPaused = director.family(target).some((index) => director.states[index].paused);
    ACTIONS[isPaused ? "play" : "pause"](director, target);
  },
  restart: (director, target) => {
    director.pause(target, false);
    director.family(target).forEach((index) => director.rewind(index));
  },
  show: (director, target) => { director.states[target].hidden = false; },
  hide: (director, target) => { director.states[target].hidden = true; },
  switch: (director, target) => { director.states[target].hidden = !director.states[target].hidden; },
  // Whoever got the real tap asks for its `link`.
  open: () => {},
};

class Director {
  constructor(scene) {
    this.scene = scene;
    this.time = 0;
    this.delayed = []; // in time order
    this.present = new Set();
    this.everFound = new Set();
    this.gesturing = new Set();
    this.states = scene.objects.map((object, index) => ({
      elapsed: 0,
      restarts: 0,
      hidden: Boolean(object.hidden),
      paused: this.lineage(index).some((above) => scene.objects[above].paused),
    }));
    this.endWatchers = this.where((index) => scene.objects[index].clip && this.triggers(index, "end").length);
    if (!scene.tracked) scene.anchors.forEach((anchor) => this.found(anchor.name));
  }

  // The time among the keyframes, the last of which is at `period`.
  static folded(time, [repeat, period] = []) {
    if (!period) return time;
    const passes = Math.floor((time + 1e-7) / period);
    const within = Math.max(time - passes * period, 0);
    return repeat === "pingpong" && passes % 2 ? period - within : within;
  }

  // Rows of [time, value, ease]. The first and last values hold.
  static valueAt(track, time) {
    const after = track.findIndex((row) => row[0] > time + 1e-7);
    if (after <= 0) return track[after < 0 ? track.length - 1 : 0][1];
    const [start, from] = track[after - 1];
    const [end, to, ease] = track[after];
    const share = EASES[ease || "linear"]((time - start) / (end - start));
    const mix = (a, b) => a + (b - a) * share;
    return Array.isArray(from) ? from.map((a, axis) => mix(a, to[axis])) : mix(from, to);
  }

  // It stops at the end of each clip and delay on the way, so that what follows starts on time.
  advance(seconds) {
    for (let left = seconds; ;) {
      const waits = this.endWatchers.map((index) => (this.isRunning(index) ? this.untilEnd(index) : Infinity));
      const next = Math.min(...waits, this.delayed.length ? Math.max(this.delayed[0].time - this.time, 0) : Infinity);
      const step = next <= left + 1e-7 ? next : Math.max(left, 0);
      this.states.forEach((state, index) => { state.elapsed += this.isRunning(index) ? step : 0; });
      this.time += step;
      if (step !== next) return;
      left -= step;
      const ended = this.endWatchers.filter((_, place) => waits[place] <= next + 1e-7);
      if (ended.length) this.trigger("end", ended);
      else this.run(this.delayed.shift().trigger);
    }
  }

  untilEnd(index) {
    const { clip, start = 0 } = this.scene.objects[index];
    const past = this.states[index].elapsed - start - clip.length;
    if (past + 1e-6 < 0) return -past;
    if (clip.loopFrom === null) return Infinity;
    const period = clip.length - clip.loopFrom;
    return (Math.floor((past + 1e-6) / period) + 1) * period - past;
  }

  found(name) {
    if (this.present.has(name)) return;
    if (this.everFound.has(name) && this.anchor(name).replay) this.on(name).forEach((index) => this.rewind(index));
    this.present.add(name);
    this.everFound.add(name);
    this.trigger("found", this.on(name));
  }

  lost(name) {
    if (this.present.delete(name)) this.trigger("lost", this.on(name));
  }

  // The gap that a face's or a hand's gesture is judged by.
  measure(name, gap) {
    const [gesture, begins, ends] = this.scene.bodies.gesture;
    const was = this.gesturing.has(name);
    if ((gap - (was ? ends : begins)) * (begins - ends) <= 0) this.gesturing.delete(name);
    else if (!was) {
      this.gesturing.add(name);
      this.trigger(gesture, this.on(name));
    }
  }

  tap(index) {
    this.trigger("tap", this.lineage(index));
  }

  // The address that a real tap on it opens: its own, or the nearest above it.
  link(index) {
    for (const each of this.lineage(index)) {
      for (const trigger of this.triggers(each, "tap")) {
        const action = trigger.do.find(({ url }) => url);
        if (action) return action.url;
      }
    }
    return undefined;
  }

  camera(property) {
    return Director.valueAt(this.scene.camera[property], Director.folded(this.time, this.scene.camera.repeat));
  }

  // The vertical field of view, widened so that a narrower screen loses nothing at the sides.
  fov(aspect) {
    const half = Math.tan((this.camera("fov") * Math.PI) / 360);
    return (Math.atan(half * Math.max(this.scene.camera.aspect / aspect, 1)) * 360) / Math.PI;
  }

  // The position, rotation and scale that have changed, by the id of their node.
  // An object with a motion has an inner node for it, which takes the scale too.
  placements(index) {
    const { motion, scale: rest, start = 0 } = this.scene.objects[index];
    const [position, rotation, scale] = ["position", "rotation", "scale"].map((key) => this.value(index, key));
    if (!motion) return { [`object-${index}`]: { position, rotation, scale } };
    const { lift, turn, growth } = Director.motion(motion, Math.max(this.states[index].elapsed - start, 0));
    return {
      [`object-${index}`]: { position, rotation },
      [`motion-${index}`]: { position: [0, lift, 0], rotation: [0, turn, 0], scale: (scale || rest).map((part) => part * growth) },
    };
  }

  // Each wave is [amount, period].
  static motion({ float = [0, 1], spin = [0, 1], pulse = [0, 1], "pop-in": pop }, time) {
    const swing = (wave) => wave[0] * Math.sin((2 * Math.PI * time) / wave[1]);
    const left = pop ? Math.max(1 - time / pop[1], 0) : 0;
    const popped = left ? 1 - left ** 3 + 17 * pop[0] * left ** 2 * (1 - left) : 1;
    return { lift: swing(float), turn: (spin[0] * time) / spin[1], growth: (1 + swing(pulse)) * popped };
  }

  // The id of the node that holds its shape and its children.
  innerId(index) {
    return `${this.scene.objects[index].motion ? "motion" : "object"}-${index}`;
  }

  // The share of its volume that a sound's fades leave.
  gain(index) {
    const { sound: { fadeIn, fadeOut }, clip, start = 0 } = this.scene.objects[index];
    const { time, passes } = this.clip(index);
    const place = time - (clip.lead || 0);
    const since = passes && fadeOut ? place - clip.loopFrom : this.states[index].elapsed - start;
    const ramp = (seconds, length) => (length ? Math.min(Math.max(seconds / length, 0), 1) : 1);
    return ramp(since, fadeIn) * ramp(clip.length - place, fadeOut);
  }

  // A keyframed property now, or undefined if it has no keyframes.
  value(index, property) {
    const { keyframes = {}, repeat } = this.scene.objects[index];
    return keyframes[property] && Director.valueAt(keyframes[property], Director.folded(this.states[index].elapsed, repeat));
  }

  // Zero while it is not showing.
  opacity(index) {
    return this.lineage(index).reduce((product, each) => {
      const { opacity = 1, start = 0, clip, anchor } = this.scene.objects[each];
      if (anchor && !this.present.has(anchor)) return 0;
      const state = this.states[each];
      const hasVanished = clip && !clip.hold && this.clip(each).isOver;
      const keyed = this.value(each, "opacity");
      return state.hidden || state.elapsed + 1e-7 < start || hasVanished ? 0 : product * (keyed === undefined ? opacity : keyed);
    }, 1);
  }

  // Where its video should be. `cue` starts at 0, and changes whenever the video has to jump there.
  clip(index) {
    const { clip, start = 0, anchor } = this.scene.objects[index];
    const state = this.states[index];
    let time = Math.max(state.elapsed - start, 0);
    let passes = 0;
    if (clip && time + 1e-7 >= clip.length) {
      const period = clip.length - clip.loopFrom;
      passes = clip.loopFrom === null ? 1 : Math.floor((time - clip.length + 1e-7) / period) + 1;
      time = clip.loopFrom === null ? clip.length : time - passes * period;
    }
    const isOver = Boolean(clip) && clip.loopFrom === null && passes > 0;
    const plays = this.isRunning(index) && state.elapsed >= start && !isOver;
    const audible = !anchor || this.present.has(anchor);
    // The file begins `lead` seconds early if the clip repeats from before its start.
    const lead = (clip && clip.lead) || 0;
    const loops = Boolean(clip) && clip.loopFrom === -lead;
    const jumps = state.restarts + (lead ? 1 : 0) + (loops || isOver ? 0 : passes);
    return { time: time + lead, passes, isOver, plays, audible, loops, cue: jumps && `${state.restarts} ${jumps}` };
  }

  // How far through its model's animation it is, from 0 to 1.
  progress(index) {
    const { animation, start = 0 } = this.scene.objects[index];
    const turns = (Math.max(this.states[index].elapsed - start, 0) * animation.speed) / (animation.length || 1);
    return animation.loop ? turns % 1 : Math.min(turns, 0.9999);
  }

  isRunning(index) {
    const { anchor } = this.scene.objects[index];
    if (this.states[index].paused || this.lineage(index).some((each) => this.states[each].hidden)) return false;
    if (!anchor || this.present.has(anchor)) return true;
    return !(this.everFound.has(anchor) ? this.anchor(anchor).pause_when_lost : this.anchor(anchor).wait);
  }

  lineage(index) {
    return index === undefined ? [] : [index, ...this.lineage(this.scene.objects[index].parent)];
  }

  anchor(name) {
    return this.scene.anchors.find((anchor) => anchor.name === name);
  }

  where(test) {
    return this.scene.objects.map((_, index) => index).filter(test);
  }

  on(name) {
    return this.where((index) => this.scene.objects[index].anchor === name);
  }

  rewind(index) {
    this.states[index].elapsed = 0;
    this.states[index].restarts += 1;
  }

  family(target) {
    return this.where((index) => this.lineage(index).includes(target));
  }

  pause(target, paused) {
    this.family(target).forEach((index) => { this.states[index].paused = paused; });
  }

  triggers(index, kind) {
    return (this.scene.objects[index].triggers || []).filter(({ when }) => when === kind);
  }

  trigger(kind, sources) {
    for (const source of sources) {
      for (const trigger of this.triggers(source, kind)) {
        const time = this.time + trigger.delay;
        if (trigger.delay) this.delayed.splice(this.delayed.filter((each) => each.time <= time + 1e-7).length, 0, { time, trigger });
        else this.run(trigger);
      }
    }
  }

  run(trigger) {
    trigger.targets.forEach((target) => trigger.do.forEach((action) => this.act(action, target)));
  }

  // A bare word is the short form of {action: word}.
  act(written, target) {
    const action = typeof written === "string" ? { action: written } : written;
    if (!Object.keys(ACTIONS).includes(action.action)) throw new Error(`unknown action: ${action.action}`);
    ACTIONS[action.action](this, target, action);
  }
}
