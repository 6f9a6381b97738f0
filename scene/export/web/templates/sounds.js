// Plays the objects that are only heard. Web Audio loops without a gap, and iPhones obey its volume.

class Sounds {
  constructor(director) {
    this.director = director;
    this.voices = director.where((index) => director.scene.objects[index].sound?.file).map((index) => ({ index }));
    if (!this.voices.length) return;
    this.context = new AudioContext();
    document.addEventListener("visibilitychange", () => (document.hidden ? this.context.suspend() : this.unlock()));
    this.loaded = Promise.all(this.voices.map(async (voice) => {
      const response = await fetch(director.scene.objects[voice.index].sound.file);
      voice.buffer = await this.context.decodeAudioData(await response.arrayBuffer());
      voice.volume = new GainNode(this.context);
      voice.volume.connect(this.context.destination);
    }));
  }

  // Browsers allow this only during a tap, or after one.
  unlock() {
    this.context?.resume();
  }

  follow(isOn) {
    for (const voice of this.voices.filter(({ volume }) => volume)) {
      const { director, context } = this;
      const { time, plays, audible, isOver } = director.clip(voice.index);
      const { elapsed, restarts } = director.states[voice.index];
      const isHeard = isOn && audible && context.state === "running";
      const hasJumped = restarts !== voice.restarts || Math.abs(context.currentTime - voice.zero - elapsed) > 0.5;
      // The last of a sound that is over is still on its way out.
      if (voice.source && (!isHeard || !(plays || isOver) || (plays && hasJumped))) {
        voice.source.stop();
        voice.source = null;
      }
      if (!isHeard || !plays) continue;
      const gain = director.gain(voice.index);
      if (voice.source) voice.volume.gain.setTargetAtTime(gain, context.currentTime, 0.015);
      else this.start(Object.assign(voice, { restarts, zero: context.currentTime - elapsed }), time, gain);
    }
  }

  start(voice, time, gain) {
    const { length, loopFrom, lead = 0 } = this.director.scene.objects[voice.index].clip;
    const loop = loopFrom === null ? {} : { loop: true, loopStart: loopFrom + lead, loopEnd: length + lead };
    voice.volume.gain.cancelScheduledValues(0).setValueAtTime(gain, this.context.currentTime);
    voice.source = new AudioBufferSourceNode(this.context, { buffer: voice.buffer, ...loop });
    voice.source.connect(voice.volume);
    // A tap's sound is asked for a frame late, and must not lose its attack.
    voice.source.start(0, time - lead >= 0 && time - lead < 0.2 ? lead : time);
  }
}
