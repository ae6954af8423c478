using System.Collections.Generic;
using System.Threading.Tasks;
using GhostReplay;
using Godot;

// What a game does with the wrappers.
public partial class Tests
{
    private async Task TestALapIsRecordedSavedAndRaced()
    {
        var car = new Node2D { Name = "Car" };
        car.AddChild(new Sprite2D());
        var recorder = new GhostRecorder();
        car.AddChild(recorder);
        AddChild(car);
        var ghost = new GhostPlayer { SourcePath = car.GetPath(), Style = GhostPlayer.StyleEnum.Plain };
        AddChild(ghost);
        var race = new GhostRace { RecorderPath = recorder.Base.GetPath(), PlayerPath = ghost.Base.GetPath(), LevelId = "ring" };
        AddChild(race);
        var laps = new List<(double Time, bool IsBest)>();
        GhostData best = null;
        race.LapFinished += (time, isBest) => laps.Add((time, isBest));
        race.BestChanged += data => best = data;

        async Task Drive(int ticks, float speed)
        {
            await Ticks(1);
            car.Position = Vector2.Zero;
            race.StartLap();
            for (int tick = 0; tick < ticks; tick++)
            {
                car.Position += Vector2.Right * speed;
                await Ticks(1);
            }
        }

        await Drive(60, 4);
        Check(race.FinishLap());
        await Drive(30, 2);
        float lead = ((Node2D)ghost.GetPuppet()).GlobalPosition.X;
        Check(Mathf.Abs(lead - 120) <= 8, $"the ghost is at {lead}");
        Check(race.GetGap() > 0.2, $"the gap is {race.GetGap()}");
        await Ticks(60);
        race.FinishLap();
        await Ticks(2);

        Check(laps is [(> 0.98 and < 1.02, true), (> 1.48 and < 1.52, false)], string.Join(", ", laps));
        Check(best == race.GetGhost(GhostRace.SourceEnum.PersonalBest));
        Check(race.GetBestRuns() is [var only] && only == best);
        CheckEqual(best.Save("user://lap.ghost"), Error.Ok);
        var loaded = new GhostData();
        CheckEqual(await Task.Run(() => loaded.Load("user://lap.ghost")), Error.Ok);
        CheckEqual(loaded.LevelId, "ring");
        CheckEqual(loaded.GetLapTime(), laps[0].Time);
        CheckEqual(loaded.Load("user://none.ghost"), Error.FileNotFound);

        var crowd = new GhostCrowd();
        CheckEqual(crowd.AddGhost(best), Error.Ok);
        CheckEqual(crowd.AddGhost(best, Colors.Red), Error.Ok);
        CheckEqual(crowd.GetGhostCount(), 2);
        crowd.Base.Free();
    }

    private async Task TestInputIsReplayedThroughSReplay()
    {
        var runner = new Runner();
        AddChild(runner);
        var modes = new List<SReplay.ModeEnum>();
        void OnModeChanged(SReplay.ModeEnum old, SReplay.ModeEnum mode) => modes.Add(mode);
        SReplay.ModeChanged += OnModeChanged;

        CheckEqual(SReplay.Record(Callable.From(() => runner.Position)), Error.Ok);
        await Ticks(5);
        foreach (Key key in new[] { Key.Right, Key.Space, Key.Down })
        {
            Keys.Hold(key, true);
            await Ticks(10);
            Keys.Hold(key, false);
            await Ticks(3);
        }
        SReplay.Stop();
        await Ticks(2);
        var recorded = (runner.Position, runner.Jumps, runner.Dice, runner.TicksWithSpace);
        Check(recorded is ({ X: 20, Y: 20 }, 1, > 0, 10), recorded.ToString());

        var copy = new SReplayRecording();
        CheckEqual(copy.LoadFromBuffer(SReplay.Recording.SaveToBuffer()), Error.Ok);
        SReplay.Recording = copy;
        Check(SReplay.Recording == copy);
        CheckEqual(SReplayRecording.FromDict(copy.ToDict()).MaxTick, copy.MaxTick);
        CheckEqual(SReplay.Play(Callable.From<Vector2>(runner.Reset)), Error.Ok);
        await ToSignal(SReplay.Base, SReplay.SignalName.PlaybackFinished);

        CheckEqual((runner.Position, runner.Jumps, runner.Dice, runner.TicksWithSpace), recorded);
        CheckEqual(SReplay.DesyncTick, -1);
        Check(modes is [SReplay.ModeEnum.Recording, SReplay.ModeEnum.Off, SReplay.ModeEnum.Replaying, ..], string.Join(", ", modes));
        SReplay.ModeChanged -= OnModeChanged;
        SReplay.Stop();
    }
}
