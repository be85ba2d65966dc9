package workload_test

import (
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/sim/simtest"
)

const gpuNodes = "node,count,vcore,memory,nvidia.com/gpu\ngpu,2,64,512Gi,4\n"

func TestSacctExport(t *testing.T) {
	const export = `JobID|JobName|User|Account|Partition|Submit|Eligible|Start|Elapsed|Timelimit|AllocTRES|State
7|"odd|name|ann|Physics|gpu|2026-03-01T08:00:00|2026-03-01T08:00:00|2026-03-01T08:10:00|1-02:00:00|2-00:00:00|billing=8,cpu=64,gres/gpu:a100=8,gres/gpu=8,mem=1T,node=2|COMPLETED
7.batch|batch||physics||2026-03-01T08:10:00|2026-03-01T08:10:00|2026-03-01T08:10:00|1-02:00:00||cpu=32,mem=512G,node=1|COMPLETED
8_1|array|bob|root|cpu|2026-03-01T09:00:00|2026-03-01T09:30:00|2026-03-01T09:30:05|10:20|10:00|cpu=1,license/matlab=1,mem=1.50G,node=1|TIMEOUT
8_[2-9]|array|bob|root|cpu|2026-03-01T09:00:00|Unknown|Unknown|00:00:00|10:00||PENDING
9|gone|bob|bio|cpu|2026-03-01T09:00:00|2026-03-01T09:00:00|2026-03-01T09:05:00|00:00:00|10:00||CANCELLED by 1234
10|long|cy|bio.lab|cpu|2026-03-01T10:00:00|2026-03-01T10:00:00|2026-03-01T10:00:00|01:00:00|UNLIMITED|cpu=3,gres/gpu=3,node=2|RUNNING
10|long|cy|bio.lab|cpu|2026-03-01T10:00:00|2026-03-01T10:00:00|2026-03-01T10:00:00|05:00:00|UNLIMITED|cpu=3,gres/gpu=3,node=2|COMPLETED
7|again|dee|bio|cpu|2026-03-02T10:00:00|2026-03-02T10:00:00|2026-03-02T10:00:00|00:00:00|Partition_Limit|cpu=1,node=1|RUNNING
`
	for _, jobs := range []string{export, strings.ReplaceAll(export, "\n", "|\r\n")} {
		w := texts{Config: simtest.Queues("{name: science, queues: [{name: physics}]}"), Nodes: gpuNodes, Jobs: jobs}.MustLoad(t)
		expectJobs(t, w,
			"7 root.science.physics ann[] at 2026-03-01 08:00:00: 2 × 32 vcore, 512Gi memory, 4 nvidia.com/gpu for 26h0m0s of 48h0m0s, a gang, waited 10m0s",
			"8_1 root.root bob[] at 2026-03-01 09:30:00: 1 × 1 vcore, 1536Mi memory for 10m20s of 10m20s, waited 5s",
			"10 root.bio_dot_lab cy[] at 2026-03-01 10:00:00: 2 × 1500m vcore, 2 nvidia.com/gpu for 5h0m0s, a gang, waited 0s",
			"7#9 root.bio dee[] at 2026-03-02 10:00:00: 1 × 1 vcore for 0s, waited 0s")
		expectNotes(t, w, "1 job step", "2 jobs that never started", "1 line that repeated", "1 job had not ended", "1 job had a dependency",
			"partitions (cpu, gpu) are ignored", "license/matlab is ignored", "1 job had resources that do not divide")
	}
}

func TestOlderSacctExport(t *testing.T) {
	w := texts{Nodes: gpuNodes, Jobs: `JobIDRaw,Account,Group,Submit,Start,End,TimelimitRaw,NNodes,AllocCPUS,ReqMem,AllocGRES
1,a,staff,2018-01-01T00:00:00,2018-01-01T00:01:00,2018-01-01T00:03:00,60,2,8,32Gn,gpu:4
2,a,staff,1514764801,2018-01-01T00:01:00,2018-01-01T00:03:00,60,2,8,4000Mc,
3,a,staff,2018-01-01T00:00:02,None,2018-01-01T00:03:00,60,2,8,4000Mc,
`}.MustLoad(t)
	expectJobs(t, w,
		"1 root.a nobody[staff] at 2018-01-01 00:00:00: 2 × 4 vcore, 32Gi memory, 2 nvidia.com/gpu for 2m0s of 1h0m0s, a gang, waited 1m0s",
		"2 root.a nobody[staff] at 2018-01-01 00:00:01: 2 × 4 vcore, 16000Mi memory for 2m0s of 1h0m0s, a gang, waited 59s")
}

func TestGPUsTakeTheNodesName(t *testing.T) {
	const jobs = "JobID|Account|Submit|ElapsedRaw|Timelimit|AllocTRES\n1|a|2026-01-01T00:00:00|5|UNLIMITED|cpu=1,gres/gpu:a100=2,gres/gpu=2,gres/gpumem=0\n"
	for nodes, want := range map[string]string{
		"node,vcore,gpu\nn,1,4\n":                          "1 vcore, 2 gpu",
		"node,vcore,amd.com/gpu\nn,1,4\n":                  "1 vcore, 2 amd.com/gpu",
		"node,vcore,gpu-milli\nn,1,4000\n":                 "1 vcore, 2000 gpu-milli",
		"node,vcore,gpu,gpu:a100\nn,1,4,4\nm,1,4,\n":       "1 vcore, 2 gpu, 2 gpu:a100",
		"node,vcore,gpu,nvidia.com/a100\nn,1,,4\nm,1,4,\n": "1 vcore, 2 nvidia.com/a100",
		"node,vcore\nn,1\n":                                "1 vcore",
	} {
		w := texts{Nodes: nodes, Jobs: jobs}.MustLoad(t)
		if got := w.Names.Format(w.Jobs[0].Size); got != want {
			t.Errorf("%q: got %s, want %s", nodes, got, want)
		}
		if want == "1 vcore" {
			expectNotes(t, w, "gres/gpu is ignored")
		} else {
			expectNotes(t, w)
		}
	}
	if _, err := (texts{Nodes: "node,vcore,amd.com/gpu,nvidia.com/gpu\nn,1,1,1\n", Jobs: jobs}).Load(); err == nil || !strings.Contains(err.Error(), "may be amd.com/gpu or nvidia.com/gpu") {
		t.Errorf("two columns for GPUs: got %v", err)
	}
}

func TestNumbersForNamesBecomeNames(t *testing.T) {
	w := texts{Nodes: gpuNodes, Jobs: "JobID|User|Group|Account|Submit|ElapsedRaw|NCPUS\n1|50123|9f2c|42|2026-01-01T00:00:00|5|1\n"}.MustLoad(t)
	expectJobs(t, w, "1 root.42 user-50123[group-9f2c] at 2026-01-01 00:00:00: 1 × 1 vcore for 5s")
}
