// Plays all sound. An iPhone plays one audible video at a time and ignores its volume, so the videos
// are silent. Web Audio also loops without a gap.

class Mixer {
  constructor(downloads) {
    Object.assign(this, { downloads, voices: [], buffers: new Map(), isMuted: false });
    document.addEventListener("visibilitychange", () => this.context?.[document.hidden ? "suspend" : "resume"]());
  }

  get isOn() {
    return this.isUnlocked && this.context?.state === "running";
  }

  // Sounds that the new scene shares with the old play on.
  use(director) {
    const old = new Map(this.voices.map((voice) => [voice.key, voice]));
    const voices = new Map();
    director.scene.objects.forEach(({ name, sound, player, clip }, index) => {
      if (!sound?.file) return;
      const address = this.downloads.address(sound.file);
      // Objects that show one clip in step sound once.
      const key = JSON.stringify([address, player ?? name, clip]);
      if (!voices.has(key)) voices.set(key, Object.assign(old.get(key) || { key, address, path: sound.file }, { index }));
    });
    this.voices.filter(({ key }) => !voices.has(key)).forEach((voice) => voice.source?.stop());
    Object.assign(this, { director, voices: [...voices.values()] });
    this.buffers = new Map([...this.buffers].filter(([address]) => this.voices.some((voice) => voice.address === address)));
    if (!this.voices.length || this.context) return;
    this.context = new AudioContext();
    this.output = new GainNode(this.context);
    this.output.connect(this.context.destination);
    // Or an iPhone's silent switch would mute it.
    if (navigator.audioSession) navigator.audioSession.type = "playback";
  }

  async load({ address, path }) {
    if (this.buffers.has(address)) return;
    const data = await this.downloads.buffer(path);
    this.buffers.set(address, await this.context.decodeAudioData(data).catch(({ message }) => {
      throw new Trouble("failed", `${path} does not play: ${message}`);
    }));
  }

  // Browsers allow this only during a tap, or after one.
  unlock() {
    this.isUnlocked = true;
    this.context?.resume();
  }

  mute(isMuted) {
    this.isMuted = isMuted;
    this.output.gain.setTargetAtTime(isMuted ? 0 : 1, this.context.currentTime, 0.015);
  }

  follow(isWaiting) {
    const { director, context } = this;
    for (const voice of this.voices.filter(({ address }) => this.buffers.has(address))) {
      const { time, plays, audible, isOver } = director.clip(voice.index);
      const { elapsed, restarts } = director.states[voice.index];
      const isHeard = this.isOn && audible && !isWaiting;
      const hasJumped = restarts !== voice.restarts || Math.abs(context.currentTime - voice.zero - elapsed) > LARGEST_DRIFT;
      // The last of a sound that is over is still on its way out.
      if (voice.source && (!isHeard || !(plays || isOver) || (plays && hasJumped))) {
        voice.source.stop();
        voice.volume.disconnect();
        voice.source = null;
      }
      if (!isHeard || !plays) continue;
      const gain = director.gain(voice.index);
      if (voice.source) voice.volume.gain.setTargetAtTime(gain, context.currentTime, 0.015);
      else this.start(Object.assign(voice, { restarts, zero: context.currentTime - elapsed }), time, gain);
    }
  }

  start(voice, time, gain) {
    const { clip: { length, loopFrom, lead = 0 }, sound } = this.director.scene.objects[voice.index];
    const loop = loopFrom === null ? {} : { loop: true, loopStart: loopFrom + lead, loopEnd: length + lead };
    voice.volume = new GainNode(this.context, { gain });
    voice.source = new AudioBufferSourceNode(this.context, { buffer: this.buffers.get(voice.address), ...loop });
    voice.source.connect(voice.volume).connect(this.output);
    // A tap's sound is asked for a frame late, and must not lose its attack.
    voice.source.start(0, sound.isAlone && time >= lead && time - lead < 0.2 ? lead : time);
  }
}
